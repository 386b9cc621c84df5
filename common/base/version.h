#pragma once

/* The Makefile reads this line for the names of the tarball and the package. */
#define C2C_VERSION "0.1.0"
