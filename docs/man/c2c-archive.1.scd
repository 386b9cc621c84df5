c2c-archive(1)

# NAME

c2c-archive - pack a recording with its binaries, to read on another machine

# SYNOPSIS

*c2c archive* [*-i* _FILE_] [*-o* _FILE_] [_OPTION_...]++
*c2c archive* *--list* [_ARCHIVE_]

# EXAMPLE

Record on a server, and read the report elsewhere:

```
c2c record ./app
c2c archive
scp perf.data.tar.zst laptop:
ssh laptop c2c report -i perf.data.tar.zst
```

# DESCRIPTION

Writes one file that holds a recording, from c2c or from perf, and the files
that give its names: binaries, separate debug files, dwz files and perf maps.
For a recording with kernel samples it adds the kernel's symbols and their
addresses. It prints what it packed and what it could not find.

*c2c report*, *c2c diff*, *c2c mem report* and *c2c script* read an archive
wherever they read a recording. They need room for its contents in *$TMPDIR*.

Whoever gets the archive gets the binaries in full. It holds no source files and
no _.dwo_ files. Only its owner can read it at first.

The archive is a tar file compressed with zstd. Its contents are limited to
64 GiB and 65,536 files.

# OPTIONS

*-i*, *--input* _FILE_
	Pack _FILE_ rather than perf.data; *-* is standard input. Given an archive,
	it packs that again with what has been found since, as with *--debuginfod*.

*-o*, *--output* _FILE_
	Write _FILE_; *-* is standard output. The default is the recording's name
	followed by _.tar.zst_. An existing file is replaced only by a whole archive.

*-l*, *--list* [_ARCHIVE_]
	Check _ARCHIVE_, or perf.data.tar.zst, and print what it holds and lacks.

*-f*, *-k*, *--kallsyms*, *--symfs* and *--debuginfod* are as in
*c2c-report*(1).

# EXIT STATUS

0 when done, even if some binaries were not found. 1 if the recording cannot be
read, the archive cannot be written, or the listed archive is damaged. 2 for
wrong usage.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-report*(1), *c2c-cache*(1), _recordings.md_ in
the installed documentation
