c2c-top(1)

# NAME

c2c-top - watch cacheline contention live

# SYNOPSIS

*c2c top* [_option_...] _command_ [_argument_...]++
*c2c top* [_option_...] *-p* _pid_++
*c2c top* [_option_...] *-a*

# EXAMPLE

Watch a running server, or log a snapshot every five seconds for a minute:

```
c2c top -p $(pidof server)
c2c top --stdio -d 5 --duration 60 -p $(pidof server) > contention.log
```

# DESCRIPTION

*c2c top* samples like *c2c record* and analyses like *c2c report*, with no file
between them. Recent activity weighs most: samples count in full for a second,
then half of them are forgotten each second, and none is kept for more than six.
The counts of samples and threads in the header are those of the whole run.
Memory does not grow with the number of samples, only with the number of threads,
processes, mappings and code sites seen.

On a terminal it opens the browser of *c2c report*, which keeps your place as the
findings change. *p* pauses the display, *?* lists the keys and *q* quits. When the
target ends, the last report stays until you quit.

While the browser is open, a launched command reads nothing from the terminal,
and what it prints there is held in a temporary file and shown when you quit.
Quitting sends it SIGTERM. A process given with *-p* is watched together with its
descendants, and is left running.

# OPTIONS

*-d*, *--interval* _seconds_
	The time between updates, such as *2* or *500ms*. The default is 1, and the
	least is 100ms.

*--stdio*
	Print the header and the table of findings at each interval, and once more at
	the end. This is the default when standard output is not a terminal.

The options that choose the target and the way of sampling are those of
*c2c-record*(1), except *--estimate*.

# EXIT STATUS

That of the command, if it ended by itself or by a signal other than the one that
quitting sends. Otherwise 0, or 1 for a failure, or 2 for wrong usage.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-report*(1)
