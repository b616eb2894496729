# `make -j2` checks every file, and ends by printing the axioms on which the theorems rest.
SOURCES := $(wildcard *.v */*.v)
COQFLAGS := -R . GdVerify
# Most of a short check is loading libraries, which is quicker if memory is collected less often.
export OCAMLRUNPARAM := s=4M,o=400

all: $(SOURCES:.v=.vo)

%.vo: %.v
	coqc -q -noglob -w -ambiguous-paths $(COQFLAGS) $<

.depends: $(SOURCES)
	coqdep $(COQFLAGS) $^ > $@

clean:
	rm -f .depends *.vo* */*.vo* .*.cache

include .depends
.PHONY: all clean
.DELETE_ON_ERROR:
