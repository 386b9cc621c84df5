/* `c2c mem`: loads and stores by memory level, symbol, data object, mapping and node. */
#pragma once

int cmd_mem(int argc, char **argv);
