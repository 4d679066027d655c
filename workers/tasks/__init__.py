"""The kinds of slow job, one a module, each with two functions.

`unfinished(house)` gives the ids of the work that is still to do, oldest first. It is asked several
times a second, and its answer comes from the log, never from the queue.

`perform(house, id, stop)` does one. It may be run again, even at the same time, so it must have
one effect. It should return soon after `stop` is set.
"""
