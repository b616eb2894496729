(* Common denominators and factors, as in the prover's algebra.py. A factorisation is proposed, and checked here. *)
From GdVerify Require Export Algebra.

(* INTERFACE. The names and lemmas stay; the bodies are stand-ins. *)
Definition factors := (Q * list (term * Q))%type.
Inductive hint := NoHint.                 (* what `factor_hint` of terms.py writes: how the kernel factored a term *)
Definition factored (h : hint) (u : term) : option factors := None.
Definition recombined (F : factors) := fold_left (fun u '(v, k) => times u (raised v k)) (snd F) (number (fst F)).
Definition as_product (F : factors) := fold_right (fun '(v, k) rest => Mul (Pow v k) rest) (Num (fst F)) (snd F).
Definition over_one_denominator (u : term) : term * monomial := (u, []).
Definition cancelled (h : option hint) (u : term) := u.   (* None: the kernel left it as it was *)

Lemma factored_has {p h u F r} : factored h u = Some F -> has p u r -> has p (as_product F) r. Admitted.
Lemma recombined_has {p F r} : has p (as_product F) r -> has p (recombined F) r. Admitted.
Lemma cancelled_has {p} h {u r} : has p u r -> has p (cancelled h u) r. Admitted.
