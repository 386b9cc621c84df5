c2c-script(1)

# NAME

c2c-script - print every sample of a recording

# EXAMPLE

```
c2c record ./app
c2c script | head
c2c script --json | jq -r '.data.symbol // empty' | sort | uniq -c
```

# SYNOPSIS

*c2c script* [*--json*] [*-i* _file_] [_option_...]

# DESCRIPTION

Prints the samples of any perf.data in time order, one on each line:

```
cpu/mem-loads,ldlat=30/P: app 10/11 [002] 1.500000000 code 0x401136 work+0x10 (/bin/app) data 0x404048 stats+0x8 (/bin/app) load L3 local-hitm latency=120 period=1000
```

That is the event with its modifiers, the thread's name, process and thread ID,
the CPU, the time in seconds, the code and data locations, and whatever else
the sample holds. Parts that it lacks are left out. A call chain follows on
indented lines, innermost first.

The notes that *c2c record* writes, such as heap blocks and watchpoint hits,
are samples of events whose names start with *c2c/*, and are printed too.

A cut or damaged file gives the samples that can be read, and a warning.

# OPTIONS

*-i*, *--input* _file_
	Read _file_, which may be a directory, an archive from *c2c-archive*(1), or *-*
	for standard input. The default is perf.data.

*--json*
	Print each sample as one line of JSON.

*-f*, *--force*
	Read a recording that belongs to another user.

*--symfs* _dir_
	Look for the recorded binaries below _dir_.

*-k*, *--vmlinux* _file_
	Take kernel symbols from this vmlinux.

*--kallsyms* _file_
	Take kernel symbols from this copy of /proc/kallsyms.

*--debuginfod*
	Fetch missing debug information from the servers in *DEBUGINFOD_URLS*.

*-v*, *--verbose*
	Say more about what could not be found.

# JSON

Every line has every key. What the sample lacks is null. Addresses are
hexadecimal strings.

*event*, *thread*, *pid*, *tid*, *cpu*, *time_ns*, *period*
	As in the text.

*code*, *data*
	A location: *address*, *symbol*, *offset* in that symbol, and *map*, the
	name of the binary or mapping.

*physical_address*, *latency*
	Of the access. The latency is in cycles.

*data_source*
	The kernel's *word*, and what it says: *op* (load or store), *level*,
	*miss*, *remote*, *locked*, and *transfer* (local-hitm, remote-hitm,
	local-peer or remote-peer).

*call_chain*
	A list of locations, innermost first.

*counters*
	A list with the *event* and *value* of each counter that the sample read.

*fields*
	The fields of a tracepoint, or of one of c2c's own events.

# EXIT STATUS

0 if the recording could be read, even in part; 1 if not; 2 for a mistake in
the command line.

# SEE ALSO

*c2c-record*(1), *c2c-report*(1)
