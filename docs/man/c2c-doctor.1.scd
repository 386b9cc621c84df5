c2c-doctor(1)

# NAME

c2c-doctor - show what this machine can sample, and what blocks the rest

# SYNOPSIS

*c2c doctor* [*--self-test*]

# EXAMPLE

See which engine *c2c record* will use, then check that it finds a known case:

```
c2c doctor
c2c doctor --self-test
```

# DESCRIPTION

*c2c doctor* tries each engine and each optional feature as the calling user. For
one that is blocked it prints the cause and, where there is one, the command
that lifts it. It changes no setting and mounts nothing.

The engines are *pebs*, *ibs*, *spe*, *power*, *timer* and *signal*. A hardware
engine gets *yes* if it reports a transfer between cores in a brief trial. It
gets *partly* if it yields only data addresses, and *c2c record* then prefers
the timer.

The optional features are watchpoints, the tracepoints for lock waits and
migrations, sampling whole CPUs, sampling kernel code, kernel symbols, and
enough locked memory for the sample buffers.

# OPTIONS

*--self-test*
	With each usable engine, record two threads that count in one cacheline
	for 1.5 seconds. An engine passes if the first finding is false sharing on
	that line. The test needs two idle cores. Its recordings go to a folder in
	*$TMPDIR* and are removed.

# EXIT STATUS

0 if some engine works or, with *--self-test*, if every usable engine passed.
Otherwise 1.

# SEE ALSO

*c2c*(1), *c2c-record*(1), _engines.md_ and _tracepoints.md_ in the installed
documentation
