c2c-run(1)

# NAME

c2c-run - record a program and report on it

# EXAMPLE

	c2c run --fail-on false-sharing ./app --threads 8

# SYNOPSIS

*c2c run* [_OPTION_...] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

Takes every option of *c2c-record*(1), and those under OUTPUT and GATE in *c2c-report*(1) except *-D*. The recording stays in perf.data, or where *-o* says, for further reports. It judges the recording that it made, even if another run in the same folder has replaced the file.

With *--json* the program's standard output goes to standard error, so that the document stands alone.

# EXIT STATUS

As for *c2c-report*(1), and 1 if the program failed or was killed. The report is still printed then. If the program died of Ctrl-C, c2c then does too, so that a shell's loop ends.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-report*(1)
