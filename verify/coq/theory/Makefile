# `make -j2` checks the theorems, and ends by printing the axioms on which the theorems rest.
SOURCES := $(wildcard *.v */*.v)
COQFLAGS := -R . GdVerify
# Most of a short check is loading libraries. That takes half the time with a large heap, in large pages.
export OCAMLRUNPARAM := s=256k,o=1000,h=48M,a=0
export GLIBC_TUNABLES := glibc.malloc.hugetlb=1

all: Theorems.vo
	@cat axioms.out

library: $(patsubst %.v,%.vo,Meaning.v $(wildcard Checker/*.v))

%.vo: %.v
	@rm -f $@
	coqc -q -noglob -w -ambiguous-paths -set "Default Timeout=300" $(COQFLAGS) $<

.depends: $(SOURCES)
	coqdep $(COQFLAGS) $^ > $@

clean:
	rm -f .depends axioms.out $(foreach built,.vo .vos .vok,$(SOURCES:.v=$(built)))

include .depends
.PHONY: all library clean
.DELETE_ON_ERROR:
