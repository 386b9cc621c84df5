/* The subcommands of `c2c mem`. */
#pragma once

int cmd_mem_record(int argc, char **argv);
int cmd_mem_report(int argc, char **argv);
