rawpmc(1)

# NAME

rawpmc - raw control of x86 performance counters

# SYNOPSIS

*rawpmc info* [*--json*]++
*rawpmc list* [*--cpu* _NAME_] [*--events-file* _PATH_] [*--json*] [_PATTERN_]++
*rawpmc plan* [*--cpu* _NAME_] _EVENTS_ [_OPTION_...]++
*rawpmc stat* [_EVENTS_] [_TARGET_] [_OPTION_...] [*--* _COMMAND_]++
*rawpmc record* [_EVENTS_] [_TARGET_] [_OPTION_...] [*--* _COMMAND_]++
*rawpmc report* [*-i* _FILE_] [*--json* | *--folded* | *--svg* _FILE_]++
*rawpmc bench* [_EVENTS_] *--asm* _TEXT_ [_OPTION_...]++
*rawpmc regs* [*-C* _LIST_] [*--json*]++
*rawpmc selftest* [*-C* _LIST_] [_OPTION_...]++
*rawpmc revoke*++
*rawpmc help* [_SUBCOMMAND_]++
*rawpmc --version*

# DESCRIPTION

*rawpmc* counts and samples the core events of Intel, AMD and Pentium 4
processors. It works through its own kernel module, or else through perf_event
or the msr device. Start with *rawpmc info*, which says what can count on this
machine, and what to do if nothing can.

Later releases keep the flags, exit statuses, JSON keys and CSV columns on this
page, and may add to them. Tables and messages may change, and a new flag may
make an abbreviation ambiguous, so scripts should spell flags out.

# COMMON OPTIONS

*-h*, *--help*
	Lists a subcommand's options, with an example.

*-j*, *--json*
	Prints one JSON object, in every subcommand but *record* and *revoke*.
	Addresses and register values are hexadecimal strings. A counter is a string
	too: "0", "17", "fixed0". A key in brackets below is there only where it
	applies. Control characters and bytes that are not UTF-8 appear in names as
	\\xNN, as in every format.

## Events

*plan*, *stat*, *record* and *bench* take any mix of these, and keep the events
in the order given. An event counts user mode only, unless it ends in *:k*
(kernel) or *:uk* (both).

*-e*, *--event* _EVENTS_
	A comma-separated list, as perf, libpfm4, Intel, gprofng or perfex spell
	them. The presets are *cycles*, *ref-cycles*, *instructions*,
	*cache-references*, *cache-misses*, *branches*, *branch-misses*,
	*icache-hits*, *icache-misses*, *loads* and *stores*.

*--hwc* _LIST_
	gprofng's alternating counters and rates, or its bind descriptor.

*--config* _FILE_
	The events of a nanoBench config file.

*--events-file* _PATH_
	More names, from one of Intel's JSON lists or a folder with _mapfile.csv_.

*--p4pe* _N_, *--p4pmv* _N_
	Replay tagging on a Pentium 4, as in perfex: the values of PEBS_ENABLE and
	PEBS_MATRIX_VERT.

## Targets

*stat* and *record* measure _COMMAND_ from its exec to its exit, with every
thread and process that it starts. With another target, a command only sets the
duration. Without a command they end at Ctrl-C, or when the target does. SIGINT,
SIGTERM and SIGHUP are passed on to the command, and the results still appear.

*-a*, *--all-cpus*
	Whatever runs on any CPU.

*-C*, *--cpu* _LIST_
	Whatever runs on these CPUs, such as 0,2-3.

*-p*, *--pid* _PID_,...
	Running processes: all their threads, and those that they start.

*-t*, *--tid* _TID_,...
	Running threads, and those that they start.

*-i*, *--no-inherit*
	Leaves out the threads and processes that the target starts.

## Sharing the PMU

*--backend* *module*|*perf*|*msr*
	Uses that back end or fails. Otherwise the module comes first, and a line
	says why if perf is used instead. For *stat*, *record*, *bench* and
	*selftest*.

*--pause-watchdog*
	Turns the NMI watchdog off for the run, as it keeps the PMU from the module.
	A guardian process turns it on again, even if *rawpmc* is killed. Needs
	root. For the same four.

*--exclusive*
	Keeps every other user of the module out. For *stat*, *record* and *bench*,
	with one target and no rows.

*--busy* _REG_,...
	Leaves these counters and ESCRs alone: 2, 0-1, fixed1, CRU_ESCR0. Registers
	that others hold are avoided anyway, but passes are formed without regard to
	them. For *plan*, *stat*, *record* and *bench*.

*--whole-core*
	On a Pentium 4 with Hyper-Threading, uses the registers of both siblings.
	For *plan*, and for *stat* and *record* with *-a* or *-C*.

# SUBCOMMANDS

## info

Describes the CPU, its PMU, each back end, and the processes that hold the PMU
through the module. Seeing those needs CAP_PERFMON. When nothing can count, it
names the cause and the remedy, and the status is 1.

Its JSON has:

- *version*, *usable*, [*reason*]
- *cpu*: name, id, vendor, brand, family, model, stepping
- *pmu*: family, version, general_width, fixed_width, features, presets,
  [manual], cores
- *pmu.cores*, for each core type: [type], general, fixed, escrs, counters,
  extra_registers
- *backends*: name, summary, usable, abilities, [reason]
- *holders*, or null if they cannot be seen: pid, uid, command, target (cpu or
  thread), id (the first), targets (how many), registers, exclusive,
  whole_core

## list

Lists the events whose names contain _PATTERN_, which may hold a \*, with their
masks and legal counters. With no pattern it ends with the CPU's attributes.

*--cpu* _NAME_
	For this CPU, not this machine: a name from *--cpus*, a core PMU's name in
	libpfm4, or _VENDOR_-_FAMILY_-_MODEL_.

*--cpus*
	Lists the names of CPUs instead.

*--events-file* _PATH_
	Lists all of that file's events instead, and marks those that the CPU cannot
	count.

Its JSON has:

- *events*: name, description, counters, registers, traits, countable,
  [reason], [masks]
- *attributes*: name, [alias], description, max
- With *--cpus*, only *cpus*.

## plan

Shows the counter of each event, and every register write, decoded. It needs no
hardware and no privilege.

*--cpu* _NAME_
	For this CPU, as in *list*.

*--passes*
	Splits events that do not fit together into as few passes as it can find.

*--wrmsr*
	Prints a shell script for msr-tools.

Its JSON has:

- *events*: name (as typed), label, counter, traits, [escr], [register],
  [tagging], [period], [rate], [only_on], [caution]
- *writes*, and on a hybrid CPU *cpu_atom_writes*, in order: msr, name, value,
  fields
- With *--passes*, only *passes*: a list of such objects.

## stat

Counts events: by default cycles, instructions, branches and branch-misses, or
fewer where those do not fit. The counts go to standard error in every format,
so that the command keeps standard output. Each has a status: *exact*, *scaled*,
*partial* or *not-counted*.

*--passes*
	Runs the command once for each pass of events that do not fit together.

*--multiplex*
	Runs it once, while the passes take turns of 10 ms. The counts are scaled.

*-I*, *--interval-print* _MS_
	Prints what each interval added, after the seconds since the start.

*-r*, *--repeat* _N_
	Runs the command _N_ times, or with 0 until Ctrl-C, and shows means with
	their standard errors. An interrupted run is left out, unless it is the only
	one.

*-A*, *--no-aggr*, *--per-cpu*
	With *-a* or *-C*, a row for each CPU.

*--per-thread*
	With *-p* or *-t*, a row for each thread. One that starts later counts in
	its creator's row.

*-x*, *--field-separator* _SEP_
	Prints perf's columns, and then the status: [time], [CPU or thread], count,
	an empty unit, event, [spread], nanoseconds counted, percent counted, ratio,
	its unit, status. A field that holds the separator is quoted, and one that a
	spreadsheet would take for a formula begins with an apostrophe.

*-o*, *--output* _FILE_
	Writes the counts there. In the name, %h is the host, %p is the process id
	of *rawpmc* and %% is a percent sign. The file keeps its contents until there
	are counts to write.

*--append*
	Adds to that file.

Its JSON has:

- *backend*, [*fallback*] (why the module was not used), *target*, *runs*,
  *passes*
- *seconds*, as means over the executions: elapsed, [user], [system]
- *events*: name (as typed), label, count (null if not counted), status, share
  (of the time), [reason], [caution], [ratio] (value, unit), [spread] (min,
  max, stddev, percent)
- [*rows*]: cpu, or tid and name; events
- [*intervals*], written as they end, one a line: time, events, [rows]

## record

Samples events, by default cycles, into a _perf.data_ file that *report* and
perf's tools read. An event's own period or rate comes before *-c* and *-F*.

*-c*, *--count* _PERIOD_
	Takes a sample every _PERIOD_ events.

*-F*, *--freq* _HZ_
	Steers the period to that many samples a second. The default is 1000.

*--randomise*
	Varies each period by up to an eighth, so that it cannot keep step with a
	loop.

*-g*, *--call-graph* *fp*
	Records user-space call chains, by frame pointers. *-g* takes no value.

*-m*, *--mmap-pages* _PAGES_
	The size of each CPU's ring, in pages or as 512K, rounded up to a power of
	two. The default is 128 pages, or what fits in half of *ulimit -l*.

*-o*, *--output* _FILE_
	Instead of _perf.data_, with %h and %p as in *stat*. It cannot be a pipe. An
	existing file becomes _FILE_.old once the command has started.

*-q*, *--quiet*
	Shows no progress line and no totals. Warnings stay.

## report

Shows a recording's samples by symbol, library and thread.

*-i*, *--input* _FILE_
	Instead of _perf.data_.

*-e*, *--event* _LABEL_
	Only that event. *--folded* and *--svg* otherwise show the first that has
	samples.

*--percent-limit* _N_
	Sums up a table's rows under _N_ percent in one. The default is 0.1.

*--folded*
	Prints "thread;outer;inner EVENTS" for each distinct stack. A semicolon in a
	name becomes a colon.

*--svg* _FILE_
	Draws a flame graph, as one file with no script. With - it goes to standard
	output.

*--kallsyms* _FILE_
	A copy of the recorded kernel's _/proc/kallsyms_.

Its JSON has:

- [*command*], *lost*, *throttled* (true or false)
- *events*: name, samples, count, and three lists whose rows have name, samples,
  count and percent
- *events.symbols* also: library, [percent_with_callees]
- *events.libraries* also: path
- *events.threads* also: pid, tid

## bench

Counts events, by default instructions and cycles, for one execution of a
snippet. It runs U and 2U copies in a child process, in user mode, and divides
the difference by U. nanoBench's spellings work too, as in *-unroll_count*; its
*-debug* and *-msr_config* are refused.

*--asm* _TEXT_, *--code* _FILE_
	The snippet, as assembly or as raw machine code.

*--asm-init* _TEXT_, *--code-init* _FILE_
	Runs before the copies, in each run.

*--asm-late-init* _TEXT_, *--code-late-init* _FILE_
	Runs after that.

*--asm-one-time-init* _TEXT_, *--code-one-time-init* _FILE_
	Runs once, before all. Memory keeps what it writes; registers do not.

*--att*
	AT&T syntax, not Intel's.

*--fixed-counters*
	Adds the events instructions, cycles and ref-cycles.

*--usr* 0|1, *--os* 0|1
	Whether events with no modifier count user mode (default 1) and kernel mode
	(default 0).

*--unroll-count* _U_
	The default is 1000.

*--basic-mode*
	Compares no copy with _U_ copies.

*--loop-count* _N_
	Goes round the copies _N_ times, counting in R15.

*--n-measurements* _N_, *--warm-up-count* _N_
	The measured runs of each length (10), and the runs before those (5).

*--initial-warm-up-count* _N_
	Runs before all others. The default is 0.

*--alignment-offset* _N_
	Of the first copy from a 64-byte boundary.

*--df*
	Drains the front end with 128 NOPs of 15 bytes, just before the copies.

*--no-mem*
	Changes nothing, and reserves no register.

*-C*, *--cpu* _N_
	Runs on that CPU, not the current one.

*--timeout* _SECONDS_
	For all runs of one length. The default is 10; 0 is none.

*--avg*, *--median*, *--min*, *--max*
	Which figure of the runs to use. The default, *--avg*, is the mean without
	the top and bottom fifth.

*--no-normalization*
	Does not divide by the number of executions.

*--range*
	Adds [least;most]: the extremes that any two runs, one of each length, give.

*-v*, *--verbose*
	Shows the spread of each length's runs on standard error.

Its JSON has:

- *backend*, [*fallback*], *passes*
- *events*: name (as typed), label, value, min and max (as *--range* gives them),
  [caution]

## regs

Shows every PMU register, decoded, with its holder. It needs root and the msr
module, and writes nothing.

*-C*, *--cpu* _LIST_
	Only these CPUs.

Its JSON has:

- *registers*: cpu, msr, name, value (null if it cannot be read), fields,
  holder (or null), [error]

## selftest

Checks every counter of every CPU against loops of known length. If a check
fails, it names the CPU, the counter and the check, and the status is 1.

*-C*, *--cpu* _LIST_
	Only these CPUs.

Its JSON has:

- *version*, *backend* (or null), *ok*, [*error*], *passed*, *failed*,
  *skipped*
- *machine*: id, brand, name, pmu, pmu_version, smt, hypervisor, kernel
- *checks*: cpu, counter, event (or null), check, verdict, detail

## revoke

Takes the PMU back from every process that holds it through the module. They
keep running, and their counts become partial. It needs CAP_SYS_ADMIN.

# EXIT STATUS

*0*
	Success.

*1*
	A valid request that cannot be met.

*2*
	Bad input.

*stat* and *record* pass on the command's status instead, or 128 + N if signal N
ended it. After several runs that is the last status that was not 0. Their own
are:

*125*
	They failed themselves, bad input included.

*126*, *127*
	The command could not be run, or was not found.

# ENVIRONMENT

*RAWPMC_BACKEND*
	The back end to use, unless *--backend* names one.

# FILES

_/dev/rawpmc_
	The module's device. It is root's alone, until it is opened to a group.

# EXAMPLES

Count a program five times, with events that need not fit together:

; sh
```
rawpmc stat -r 5 --passes -e cycles,instructions,loads,stores -- ./program
```

Count a running process, kernel included, for a second:

; sh
```
sudo rawpmc stat -e instructions:uk -p $PID -- sleep 1
```

Draw a flame graph:

; sh
```
rawpmc record -g -- ./program
rawpmc report --svg flame.svg
```

See the register writes for a CPU that you do not have:

; sh
```
rawpmc plan --cpu prescott -e cycles,instructions,loads
```

# SEE ALSO

*librawpmc*(3), *perf*(1), and the manual in _/usr/share/doc/rawpmc_ or the
source's _docs_ folder.
