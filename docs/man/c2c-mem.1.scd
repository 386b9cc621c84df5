c2c-mem(1)

# NAME

c2c-mem - profile loads and stores by memory level, symbol, data object and node

# EXAMPLE

```
c2c mem record ./app
c2c mem report
c2c mem report -t load -s mem,object
```

# SYNOPSIS

*c2c mem record* [_OPTION_...] _COMMAND_ [_ARGUMENT_...]

*c2c mem report* [_OPTION_...]

# DESCRIPTION

*c2c mem report* shows a recording's loads and then its stores, by memory level,
symbol, data object, mapping and node. It reads the files of *c2c record*,
*perf mem record* and *perf c2c record* too.

With hardware samples, _Overhead_ is a row's share of the summed latency; a
sample without a latency counts as one cycle. _p50_, _p90_ and _p99_ are
percentiles of the measured latencies, in cycles. Intel CPUs sample only loads
that take at least *--ldlat* cycles, so these describe the slow loads.

With timer samples there are no levels and no latencies. _CPU time_ is the share
of all ticks that were inferred to wait on the row's accesses. _Samples_ counts
accesses, of which one tick may give several. *-s* leaves out the keys that need
hardware samples.

# OPTIONS OF RECORD

It takes the options of *c2c-record*(1), but as in perf, *-t* and *-p* mean
something else. Use *--tid* and *--pid* to attach, or put the letters after *--*.

*-t*, *--type* _TYPES_
	*load*, *store* or *load,store* (the default). The timer engine always
	records both.

*-U*, *-K*
	Sample only user code, or only kernel code.

*-p*, *--phys-data*
	Implied: physical addresses are recorded where that is permitted.

# OPTIONS OF REPORT

*-i*, *--input* _FILE_
	Read _FILE_ instead of perf.data; *-* is standard input. It may be an archive
	from *c2c-archive*(1).

*-t*, *--type* _TYPES_
	Show only loads, or only stores.

*-s*, *--sort* _KEYS_
	Print one whole table, grouped by these keys. Long names are not shortened.

*-C*, *--cpu* _CPUS_
	Use only the samples of these CPUs, as in 0-3,8.

*-U*, *--hide-unresolved*
	Use only the samples whose code has a symbol.

*-p*, *--phys-data*, *--data-page-size*
	Show physical addresses, or page sizes, too.

*-D*, *--dump-raw-samples*
	Print a line for each sample, in time order. For a timer sample the weight
	is *-* and the source is *load* or *store*.

*-x*, *--field-separator* _TEXT_
	Separate fields with _TEXT_, and quote them as in CSV. Without *-D* this
	prints one table; its default keys are mem,sym,dso,object,dso_daddr,node.

*--percent-limit* _PERCENT_
	Leave out the rows with a smaller share.

*--header*, *--header-only*
	Print the recorded machine, command and events first, or only those.

*-q*, *--quiet*
	Print only the tables and errors.

*-f*, *-k*, *-v*, *--kallsyms*, *--symfs*, *--debuginfod*
	As in *c2c-report*(1).

perf's *--stdio*, *-n* and *--no-children* restate what c2c does anyway, and are
accepted. _from-perf.md_ lists the flags that are refused.

# KEYS

Code
	*sym*, *symbol_iaddr*, *dso*, *srcline*, *srcfile*

Data
	*object* (variable, allocation site, stack or mapping), *symbol_daddr*,
	*dso_daddr* (the mapping), *dcacheline*, *phys_daddr*, *data_page_size*,
	*node* (that holds the memory), *locked*

Who
	*pid* (the thread, as in perf), *tgid*, *comm*, *cpu*, *socket*, *cpu_node*

Hardware samples only
	*mem*, *snoop*, *tlb*, *blocked*, *local_weight*, *local_ins_lat*,
	*local_p_stage_cyc*

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-report*(1)
