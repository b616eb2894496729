(* The prover's normal form: sums of monomials, as in its terms.py and calculus.py. *)
From GdVerify Require Export Terms.

(* INTERFACE. The names and lemmas stay; the bodies are stand-ins that do not normalise. *)
Definition monomial := list (term * Q).
Definition parts (u : term) : list (monomial * Q) := [([(u, 1%Q)], 1%Q)].
Definition arranged (u : term) := u.      (* a term as Python writes it, put in Coq's order *)
Definition number (q : Q) := Num q.
Definition variable name := Var name.
Definition opened (atom : term) := atom.
Definition plus u v := Add u v.
Definition times u v := Mul u v.
Definition negated u := Mul (Num (-1)) u.
Definition minus u v := plus u (negated v).
Definition raised u (k : Q) := Pow u k.
Definition product (powers : monomial) := fold_right (fun '(atom, k) rest => Mul (Pow atom k) rest) (Num 1) powers.
Definition call g u := Call g u.          (* exp, log, sin, cos, atan, asin, erf; Base gives u *)
Definition rewritten (image : term -> Q -> option term) (u : term) := u.
Definition substituted (name : positive) (v u : term) := u.
Definition conditions (u : term) : list (term * signs) := [].
Definition having (g : goal) (u : term) (s : signs) : list goal := [].   (* the kernel's _having *)
Definition definedness (g : goal) (u : term) : list goal := [].          (* the kernel's _defined *)

Section Laws.
Context {p : point}.
Lemma number_has q : has p (number q) (Q2R q). Admitted.
Lemma variable_has name : has p (variable name) (p name). Admitted.
Lemma opened_has {u r} : has p u r -> has p (opened u) r. Admitted.
Lemma plus_has {u v r s} : has p u r -> has p v s -> has p (plus u v) (r + s). Admitted.
Lemma times_has {u v r s} : has p u r -> has p v s -> has p (times u v) (r * s). Admitted.
Lemma negated_has {u r} : has p u r -> has p (negated u) (- r). Admitted.
Lemma minus_has {u v r s} : has p u r -> has p v s -> has p (minus u v) (r - s). Admitted.
Lemma raised_has {u r} k : has p u r -> power_domain r (Q2R k) -> has p (raised u k) (power r (Q2R k)). Admitted.
Lemma call_has g {u r} : has p u r -> domain g r -> has p (call g u) (applied g r). Admitted.
Lemma rewritten_has image {u r} :
  (forall atom k v s, image atom k = Some v -> has p (Pow atom k) s -> has p v s) -> has p u r -> has p (rewritten image u) r. Admitted.
Lemma substituted_has name {v u s r} : has p v s -> has (moved p name s) u r -> has p (substituted name v u) r. Admitted.
Lemma conditions_hold {u v s} : defined p u -> In (v, s) (conditions u) -> defined p v /\ sign_in s (eval p v). Admitted.
Lemma conditions_suffice {u} : (forall v s, In (v, s) (conditions u) -> defined p v -> sign_in s (eval p v)) -> defined p u. Admitted.
Lemma having_sound {g u s r} : Forall refuted (having g u s) -> Forall (holds p) g -> has p u r -> sign_in s r. Admitted.
Lemma definedness_sound {g u} : Forall refuted (definedness g u) -> Forall (holds p) g -> defined p u. Admitted.
End Laws.
