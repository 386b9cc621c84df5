c2c-cache(1)

# NAME

c2c-cache - list or prune the binaries that c2c keeps in ~/.debug

# SYNOPSIS

*c2c cache* [*list* [_PLACE_...]]++
*c2c cache prune* [*--all*] [*--yes*] [_PLACE_...]

# EXAMPLE

See which copies no recording needs, counting those in _~/baselines_, and then
remove them:

```
c2c cache prune ~/baselines
c2c cache prune ~/baselines --yes
```

# DESCRIPTION

*c2c record* keeps a copy of each sampled build in _~/.debug_, so that a recording
keeps its names after a rebuild. It says so when the cache has grown beyond 1 GB.
On Btrfs, XFS and other file systems with reflinks, a copy takes no room while
its original exists. The sizes shown are those of the files.

*list*
	Print each copy with its size, date, build ID and original path, and the
	recordings that need it.

*prune*
	Print the copies that no recording needs and, with *--yes*, remove them.

Both read the recordings, under any name, in every folder that c2c has recorded
to, in the current folder, and in each _PLACE_, which is a recording or a folder.
They do not search subfolders, so name the places that you moved recordings to.

The cache is perf's too. c2c removes only a copy that it made itself and that
*perf record* has not used since. *perf-buildid-cache*(1) removes the others, and
those of c2c 0.1.0.

# OPTIONS

*-a*, *--all*
	Also prune the copies that recordings need. Below each, *prune* says which
	recordings lose their names, and which keep them until the binary changes.

*-y*, *--yes*
	Remove the copies. Without this flag nothing is changed.

# EXIT STATUS

0 when done. 1 if a _PLACE_ cannot be read, if *prune* cannot tell what a recording
needs, or if *--yes* is given while c2c is recording. 2 for wrong usage.

# FILES

_~/.debug/.c2c_
	Which copies c2c made, and the folders that it recorded to.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *perf-buildid-cache*(1), _symbols.md_ in the installed
documentation
