(* Common denominators and factors, as in the prover's algebra.py. Factors of polynomials are proposed, and checked here. *)
From Coq Require Import Qround.
From GdVerify Require Export Algebra.

(** * One denominator *)

(* An atom's exponent, and the other powers. *)
Fixpoint exponent atom (powers : monomial) : Q * monomial := match powers with
  | [] => (0%Q, [])
  | (other, e) :: rest =>
    if same other atom then (e, rest) else let (k, rest) := exponent atom rest in (k, (other, e) :: rest) end.
Definition smaller p q := if Qle_bool p q then p else q.
(* Take the least power of an atom out of a sum. *)
Definition taken_out (state : polynomial * monomial) atom :=
  let (l, outside) := state in
  let rows := map (fun '(powers, c) => (exponent atom powers, c)) l in
  let k := match map (fun row => fst (fst row)) rows with [] => 0%Q | e :: rest => fold_right smaller e rest end in
  if is_zero k then state else (map (fun '(e, rest, c) => ((atom, qplus e (- k)) :: rest, c)) rows, (atom, k) :: outside).
Definition atoms u := distinct same (map fst (flat_map fst (parts u))).
(* Multiplying out a base can bring up denominators from inside it. *)
Fixpoint cleared fuel u : term * monomial := match fuel with
  | O => (u, [])
  | S fuel => match fold_left taken_out (atoms u) (parts u, []) with
    | (_, []) => (u, [])
    | (l, common) => let (v, outside) := cleared fuel (total (map (fun '(powers, c) => scaled c (product powers)) l)) in
      (v, common ++ outside) end end.
Definition over_one_denominator := cleared 8.

(** * Factors *)

Definition factors := (Q * list (term * Q))%type.
Definition as_product (F : factors) := fold_right (fun '(v, k) rest => Mul (Pow v k) rest) (Num (fst F)) (snd F).
Definition recombined (F : factors) := fold_left (fun u '(v, k) => times u (raised v k)) (snd F) (number (fst F)).

(* For each polynomial that splits, its factors, each as often as it occurs. *)
Definition hint := list (list term).

Definition is_defined_with u v := let known := conditions u in
  forallb (fun '(w, s) => existsb (fun '(other, t) => if within t s then same other w else false) known) (conditions v).
Definition first_coefficient u := match parts u with (_, c) :: _ => c | [] => 1%Q end.
Fixpoint polynomial_factors (proposals : list (term * list term)) u : factors := match proposals with
  | [] => let c := pivot u in (c, [(scaled (/ c) u, 1%Q)])
  | (v, l) :: rest => let c := lowest (first_coefficient u / first_coefficient v) in
    if if same (scaled c v) u then forallb (is_defined_with u) l else false
    then (c, map (fun v => (v, 1%Q)) l) else polynomial_factors rest u end.

Definition with_power (inner : term -> factors) '(atom, e) '((c, found) : factors) : factors :=
  match match atom with Call Base v => if is_whole e then if rational v then None else Some v else None | _ => None end with
  | Some v => let (b, l) := inner v in (qtimes c (b ^ Qfloor e), each_times e l ++ found)
  | None => (c, (opened atom, e) :: found) end.
Fixpoint factoring proposals fuel u : factors := match fuel with
  | O => (1%Q, [(u, 1%Q)])
  | S fuel => let (v, outside) := over_one_denominator u in
    let F := match rational v with Some c => (c, []) | None => polynomial_factors proposals v end in
    if is_zero (fst F) then (0%Q, []) else fold_right (with_power (factoring proposals fuel)) F outside end.
Definition factors_of (h : hint) u : factors :=
  let (c, l) := factoring (map (fun l => (multiply l, l)) h) depth u in
  (c, by_text (fun w => text (fst w)) (gathered order l)).
Definition factored h u := Some (factors_of h u).

(* With no hint, the prover left the term as it was. *)
Definition cancelled (h : option hint) u := match h with Some h => recombined (factors_of h u) | None => u end.

(** * Whole numbers *)

Fixpoint is_whole_valued (g : goal) u := match u with
  | Num q => is_whole q
  | Var name => among (Fact (variable name) Whole) g
  | Add u v | Mul u v => is_whole_valued g u && is_whole_valued g v
  | Pow u k => is_whole k && is_positive k && is_whole_valued g u
  | _ => false end.

Lemma factors_of_has {p} h {u r} : has p u r -> has p (as_product (factors_of h u)) r. Admitted.
Lemma factored_has {p h u F r} : factored h u = Some F -> has p u r -> has p (as_product F) r. Admitted.
Lemma recombined_has {p F r} : has p (as_product F) r -> has p (recombined F) r. Admitted.
Lemma cancelled_has {p} h {u r} : has p u r -> has p (cancelled h u) r. Admitted.
Lemma whole_valued {p g u} : is_whole_valued g u = true -> Forall (holds p) g -> holds p (Fact u Whole). Admitted.
