# `make -j2` checks the theorems, and ends by printing the axioms on which the theorems rest.
SOURCES := $(wildcard *.v */*.v)
COQFLAGS := -R . GdVerify
# Most of a short check is loading libraries, which is quicker if memory is collected less often.
export OCAMLRUNPARAM := s=4M,o=400

all: Theorems.vo
	@cat Theorems.out

# What nearly every proof needs.
common: Meaning.vo Checker/Stating.vo Checker/Reader.vo Checker/Settle.vo Checker/Rules.vo Checker/Derivations.vo

%.vo: %.v
	@rm -f $@
	coqc -q -noglob -w -ambiguous-paths -set "Default Timeout=300" $(COQFLAGS) $<

.depends: $(SOURCES)
	coqdep $(COQFLAGS) $^ > $@

clean:
	rm -f .depends *.out *.vo* */*.vo* .*.cache

include .depends
.PHONY: all common clean
.DELETE_ON_ERROR:
