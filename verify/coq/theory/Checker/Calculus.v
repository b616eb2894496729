(* Terms as functions of one variable: their continuity, their derivatives, and their behaviour at the end of a range. *)
From GdVerify Require Export Algebra.
From GdVerify Require Import Erf.

Definition along p name u r := eval (moved p name r) u.

(** * Derivatives, as in the prover's calculus.py *)

Definition outer_derivative g u := match g with
  | Base => number 1
  | Exp => opened (Call Exp u)
  | Log => raised u (-1)
  | Sin => call Cos u
  | Cos => negated (call Sin u)
  | Atan => raised (plus (number 1) (times u u)) (-1)
  | Asin => raised (minus (number 1) (times u u)) (-1 # 2)
  | Erf => times (times (number 2) (call Exp (times (negated u) u))) (raised (opened Pi) (-1 # 2)) end.

(* Multiplies a coefficient and a monomial by a term, which stays whole unless it is a product. *)
Fixpoint gathered u (others : Q * monomial) : Q * monomial := match u with
  | Num q => (Qred (q * fst others), snd others)
  | Mul u v => gathered u (gathered v others)
  | Pow atom k => (fst others, (atom, k) :: snd others)
  | _ => (fst others, (u, 1%Q) :: snd others) end.

Definition scaled (others : Q * monomial) u := times (times (product (snd others)) u) (number (fst others)).

(* The derivative of u times the other factors of its monomial. The prover multiplies those first, which matters. *)
Fixpoint derivative_among name u (others : option (Q * monomial)) : term :=
  let cofactors := match others with Some these => these | None => (1%Q, []) end in
  let finished v := match others with Some these => scaled these v | None => v end in
  if mentions name u then match u with
    | Add u v => plus (derivative_among name u others) (derivative_among name v others)
    | Mul u v => plus (derivative_among name u (Some (gathered v cofactors)))
                      (derivative_among name v (Some (gathered u cofactors)))
    | Pow u k => scaled (gathered (Mul (Num k) (Pow u (Qred (k - 1)))) cofactors) (derivative_among name u None)
    | Call g u => finished (times (outer_derivative g u) (derivative_among name u None))
    | _ => finished (number 1) end
  else number 0.
Definition derivative name u := derivative_among name u None.

(* Where a term has a value, it is smooth if these are positive: what is under a root, and 1 ± the argument of asin. *)
Definition is_counting k := match k with Zpos _ # 1 => true | _ => false end.
Fixpoint kinks name u : list term := match u with
  | Add u v | Mul u v => kinks name u ++ kinks name v
  | Pow (Call Exp u) _ => kinks name u
  | Pow u k =>
    if is_counting k || (Qnum k <? 0)%Z then kinks name u else if mentions name u then opened u :: kinks name u else []
  | Call Asin u => if mentions name u then plus (number 1) u :: minus (number 1) u :: kinks name u else []
  | Call _ u => kinks name u
  | _ => [] end.
Definition smooth p name u := defined p u /\ Forall (fun v => forall r, has p v r -> 0 < r) (kinks name u).

Theorem along_continuous p name u r : defined (moved p name r) u -> continuity_pt (along p name u) r. Admitted.
Theorem derivative_sound p name u r : smooth (moved p name r) name u ->
  defined (moved p name r) (derivative name u) /\ derivable_pt_lim (along p name u) r (along p name (derivative name u) r).
Admitted.

(** * The end of a range. It is approached as s tends to +∞, and None is an infinite one. *)

Definition eventually (P : R -> Prop) := exists far, forall s, far < s -> P s.
Definition toward (upper : bool) := if upper then 1 else -1.
Definition position (edge : option R) upper s :=
  match edge with Some e => e - toward upper / s | None => toward upper * s end.

(* In the limit, h is not positive (if strict), or is negative. *)
Definition falls_short (strict : bool) (h : R -> R) :=
  if strict then forall eps, 0 < eps -> eventually (fun s => h s < eps)
  else exists eps, 0 < eps /\ eventually (fun s => h s < - eps).

(* A way to deny a term a sign at one end of a variable's range. Like a rule, it carries the proof that it is sound. *)
Record ending := {
  faces : forall (outer : goal) (name : positive) (u : term) (edge : option term) (upper strict : bool), option (list goal);
  faces_sound : forall outer name u edge upper strict l p,
    faces outer name u edge upper strict = Some l -> Forall refuted l -> Forall (holds p) outer ->
    (forall e, edge = Some e -> defined p e) ->
    let near s := moved p name (position (option_map (eval p) edge) upper s) in
    eventually (fun s => defined (near s) u) -> falls_short strict (fun s => eval (near s) u) }.
