(* Interval arithmetic with open and infinite ends, as in the prover's intervals.py. *)
From GdVerify Require Export Terms.

(* INTERFACE. The names and lemmas stay; the bodies are stand-ins. *)
Inductive bound := Bound (name : positive) (is_upper : bool) (value : term) (is_strict : bool).
Definition obeys (p : point) '(Bound name is_upper value is_strict) := defined p value /\
  meets (if is_strict then Positive else Nonnegative) (if is_upper then eval p value - p name else p name - eval p value).

(* Whether plain enclosures, at rising precision, leave the term only these signs within the bounds. *)
Definition encloses (bounds : list bound) (u : term) (s : signs) : bool := false.
Lemma encloses_sound {p bounds u s r} : encloses bounds u s = true -> Forall (obeys p) bounds -> has p u r -> sign_in s r. Admitted.
