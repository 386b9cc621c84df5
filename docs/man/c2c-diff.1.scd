c2c-diff(1)

# NAME

c2c-diff - compare the findings of two recordings

# EXAMPLE

```
c2c record -o before.data ./app
make
c2c record -o after.data ./app
c2c diff before.data after.data
```

# SYNOPSIS

*c2c diff* [_OPTION_...] [_BEFORE_ _AFTER_]

# DESCRIPTION

Says which findings are gone, new, better, worse or unchanged within the noise
between runs, and gives the growth of each with a range. A change is unknown if
a recording is too thin or could have missed the finding. Findings are matched
by object, field and code, whatever their addresses and verdicts. A longer run
of the same program is not worse.

Without arguments it compares perf.data.old with perf.data. Either argument may be
an archive from *c2c-archive*(1). It warns when the runs are not comparable.

# OPTIONS

*--json*
	Print one JSON document.

*--stdio*
	Print text, which is the default.

*--fail-on* _VERDICT_[,_VERDICT_]
	Exit with 3 if such a finding is new or worse, and with 4 if a recording is
	too thin to judge or the two cannot be compared.

*--min-share*, *--accept*, *-f*, *-k*, *-v*, *--kallsyms*, *--symfs* and
*--debuginfod* are as in *c2c-report*(1).

# SEE ALSO

*c2c*(1), *c2c-report*(1)
