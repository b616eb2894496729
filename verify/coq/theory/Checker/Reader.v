(* From formulas in real variables to goals, as in the prover's statement.py.

   A branch here has all the facts that the prover's has, and maybe more. So it is closed if the prover's is. *)
From GdVerify Require Export Needs Algebra.

(** * Branches *)

(* Of each refuted goal a branch keeps the part from the first fact that it lacks, so a new fact meets only that one. *)
Record branch := Branch { facts : goal; lacking : list goal }.
Fixpoint lacked (g part : goal) :=
  match part with fact :: rest => if among fact g then lacked g rest else part | [] => [] end.
Definition with_fact new b := let g := new :: facts b in
  Branch g (map (fun part => match part with fact :: rest => if among fact [new] then lacked g rest else part | [] => [] end)
    (lacking b)).
Definition is_closed b := existsb (fun part : goal => match part with [] => true | _ => false end) (lacking b).

(* A reading that forks. It succeeds if what comes after it succeeds in each branch that is not closed. *)
Definition forking A := branch -> (branch -> A -> bool) -> bool.
Definition just {A} (a : A) : forking A := fun b next => next b a.
Definition stuck {A} : forking A := fun _ _ => false.
Definition chained {A B} (m : forking A) (k : A -> forking B) : forking B := fun b next => m b (fun b a => k a b next).
Local Notation "a <- m ;; k" := (chained m (fun a => k)) (at level 61, m at next level, right associativity).
Definition assuming {A} fact (m : forking A) : forking A :=
  fun b next => let b := with_fact fact b in if is_closed b then true else m b next.
Definition assuming_all {A} (g : goal) (m : forking A) := fold_right assuming m g.
Definition with_new_facts {A} (m : forking A) : forking (A * goal) :=
  fun b next => m b (fun c a => next c (a, firstn (length (facts c) - length (facts b)) (facts c))).

Definition fork_positive u : forking bool := fun b next =>
  if assuming (Fact u Positive) (just true) b next then assuming (Fact (negated u) Nonnegative) (just false) b next
  else false.
Definition denied (test : forking bool) := yes <- test ;; just (negb yes).
Definition fork_nonnegative u := denied (fork_positive (negated u)).
Definition fork_nonzero u := yes <- fork_positive u ;; if yes then just true else fork_positive (negated u).

(** * Terms. None stands where there is no value. *)

Definition sure (u : term) := just (Some u).
Definition provided (test : forking bool) (u : term) := yes <- test ;; just (if yes then Some u else None).

Definition integer z := number (z # 1).
Definition halved u := times u (number (1 # 2)).
Definition inverse u := raised u (-1).
Definition one_plus_exp u := plus (integer 1) (call Exp u).
Definition exp_minus_one u := plus (integer (-1)) (call Exp u).

(* A function that has a value everywhere: the terms in its body that the prover finds positive, and the body. *)
Definition body g u : option (list term * term) := match g with
  | Exponential => Some ([], call Exp u) | Sine => Some ([], call Sin u) | Cosine => Some ([], call Cos u)
  | Arctan => Some ([], call Atan u) | ErrorFunction => Some ([], call Erf u) | Expm1 => Some ([], exp_minus_one u)
  | Sinh => Some ([], halved (minus (call Exp u) (call Exp (negated u))))
  | Cosh => Some ([], halved (plus (call Exp u) (call Exp (negated u))))
  | Tanh => Some ([], minus (integer 1) (times (inverse (one_plus_exp (times u (integer 2)))) (integer 2)))
  | Softplus => let e := one_plus_exp u in Some ([e], call Log e)
  | Sigmoid => let e := one_plus_exp (negated u) in Some ([e], inverse e)
  | Loss => let e := one_plus_exp (negated u) in Some ([e], call Log e)
  | DLoss => let e := one_plus_exp u in Some ([e], negated (inverse e))
  | Psi => let e := one_plus_exp (negated u) in Some ([e; call Log e], negated (call Log (call Log e)))
  | DPsi => let e := one_plus_exp (negated u) in
    Some ([e; call Log e; one_plus_exp u], times (inverse (call Log e)) (inverse (one_plus_exp u)))
  | Iota => let e := exp_minus_one (call Exp (negated u)) in Some ([e], negated (call Log e))
  | DIota => let v := call Exp (negated u) in
    Some ([exp_minus_one v], times (times (inverse (exp_minus_one v)) v) (call Exp v))
  | _ => None end.

(* A whole variable that stands for a term, rounded. It may occur in the terms before it in a list. *)
Inductive rounding := Rounding (name : positive) (is_up : bool) (u : term).
Definition names_of := map (fun '(Rounding name _ _) => name).
Definition is_in name := existsb (Pos.eqb name).
Fixpoint variable_for roundings up u := match roundings with
  | [] => None
  | Rounding k way v :: earlier =>
    if mentions k u then None else if eqb way up && Terms.same v u then Some k
    else match variable_for earlier up u with Some j => if Pos.eqb j k then None else Some j | None => None end end.

Section Reading.
Variables (roundings : list rounding) (wholes : list positive) (named : positive -> option term).

Fixpoint is_whole_valued u := match u with
  | Num q => Pos.eqb (Qden q) 1 | Var name => is_in name wholes
  | Add u v | Mul u v => is_whole_valued u && is_whole_valued v
  | Pow u (Zpos _ # 1) => is_whole_valued u
  | _ => false end.

Definition rounded (up : bool) u : forking term :=
  if is_whole_valued u then just u else
  match variable_for roundings up u with
  | Some k => let distance := if up then minus (variable k) u else minus u (variable k) in
    assuming (Fact distance Nonnegative) (assuming (Fact (minus (integer 1) distance) Positive) (just (variable k)))
  | None => stuck end.

Definition angle u v :=
  yes <- fork_nonnegative (plus (integer 1) u) ;; if yes then provided (fork_nonnegative (minus (integer 1) u)) v else just None.
Definition logarithm_to base u := provided (fork_positive u) (times (inverse (call Log (integer base))) (call Log u)).

Definition called g u : forking (option term) := match g with
  | Abs => yes <- fork_nonnegative (minus u (negated u)) ;; sure (if yes then u else negated u)
  | Ln => provided (fork_positive u) (call Log u)
  | Log1p => let v := plus (integer 1) u in provided (fork_positive v) (call Log v)
  | Log2 => logarithm_to 2 u | Log10 => logarithm_to 10 u
  | Tan => provided (fork_nonzero (call Cos u)) (times (call Sin u) (inverse (call Cos u)))
  | Arcsin => angle u (call Asin u) | Arccos => angle u (minus (halved (opened Pi)) (call Asin u))
  | Floor => k <- rounded false u ;; sure k | Ceil => k <- rounded true u ;; sure k
  | _ => match body g u with
    | Some (positives, v) => assuming_all (map (fun e => Fact e Positive) positives) (sure v)
    | None => stuck end end.

Definition has_power u k := match Qred k with
  | Zneg _ # 1 => fork_nonzero u | _ # 1 => just true | Zneg _ # _ => fork_positive u | _ => fork_nonnegative u end.
Definition power_of_negative u k := let size := call Exp (times k (call Log (negated u))) in
  if is_whole_valued k then
    half <- rounded false (halved k) ;; odd <- fork_positive (minus k (times half (integer 2))) ;;
    sure (if odd then negated size else size)
  else let turn := times (opened Pi) k in provided (denied (fork_nonzero (call Sin turn))) (times (call Cos turn) size).
Definition any_power u k :=
  yes <- fork_positive u ;; if yes then sure (call Exp (times k (call Log u))) else
  nought <- fork_nonnegative u ;; if negb nought then power_of_negative u k else
  vanishes <- fork_positive k ;; if vanishes then sure (integer 0) else provided (fork_nonnegative k) (integer 1).
Definition power_of u k :=
  match rational k with Some q => provided (has_power u q) (raised u q) | None => any_power u k end.

(* The prover compares a winner with every rival. So where v beats u, it beats those that u has beaten. *)
Definition contest lead (beaten : goal) (u v : term) :=
  yes <- fork_positive lead ;;
  if yes then assuming_all (flat_map (fun fact =>
    match says fact with Whole => [] | _ => [Fact (plus lead (subject fact)) Positive] end) beaten) (sure v)
  else sure u.
Definition combined head (first : tree) (new : goal) u v := match head with
  | Plus => sure (plus u v) | Times => sure (times u v) | Raised => power_of u v
  | Max => contest (minus v u) (match first with Binary Max _ _ => new | _ => [] end) u v
  | _ => contest (minus u v) (match first with Binary Min _ _ => new | _ => [] end) u v end.
Definition compared head u v := match head with
  | AtMost => fork_nonnegative (minus v u) | Below => fork_positive (minus v u) | _ => denied (fork_nonzero (minus u v)) end.

(* A decisive part outweighs one that has no value. *)
Definition joined decisive (first second : forking (option bool)) :=
  a <- first ;; match a with
  | Some truth => if eqb truth decisive then just a else second
  | None => b <- second ;; just (match b with Some truth => if eqb truth decisive then b else None | None => None end) end.

(* The second operand is read even if the first has no value, since the prover may have read them the other way round. *)
Fixpoint value_of u : forking (option term) := match u with
  | Name (Named name) => match named name with Some v => sure v | None => stuck end
  | Leaf (Number q) => sure (number q) | Leaf HalfTurn => sure (opened Pi)
  | Unary (Of g) u => a <- value_of u ;; match a with Some a => called g a | None => just None end
  | Binary ((Plus | Times | Raised | Min | Max) as head) u v =>
    a <- with_new_facts (value_of u) ;; b <- value_of v ;;
    match a, b with (Some a, new), Some b => combined head u new a b | _, _ => just None end
  | Cases test yes no =>
    a <- truth_value_of test ;; match a with Some true => value_of yes | Some false => value_of no | None => just None end
  | _ => stuck end
with truth_value_of c : forking (option bool) := match c with
  | Leaf Top => just (Some true) | Leaf Bottom => just (Some false)
  | Unary Not c => a <- truth_value_of c ;; just (option_map negb a)
  | Binary And u v => joined false (truth_value_of u) (truth_value_of v)
  | Binary Or u v => joined true (truth_value_of u) (truth_value_of v)
  | Binary ((AtMost | Below | Equal) as head) u v =>
    a <- value_of u ;; b <- value_of v ;;
    match a, b with Some a, Some b => yes <- compared head a b ;; just (Some yes) | _, _ => just None end
  | _ => stuck end.

Definition is_met c := a <- truth_value_of (Needs.within c) ;; just (match a with Some true => true | _ => false end).
Fixpoint are_met conditions :=
  match conditions with [] => just true | c :: rest => yes <- is_met c ;; if yes then are_met rest else just false end.
Definition shown conditions b := forallb (fun c => is_met c b (fun _ yes => yes)) conditions.
End Reading.

(** * Statements and points *)

Definition from_start {A} wholes steps (m : forking A) :=
  assuming_all (map (fun name => Fact (variable name) Whole) wholes) m (Branch [] (refuted_by steps)).

Definition said_whole premise := match premise with
  | Binary Equal (Unary (Of Floor) (Name (Named a))) (Name (Named b)) => if Pos.eqb a b then [a] else []
  | _ => [] end.

Definition reads roundings premises conclusions steps :=
  let wholes := names_of roundings ++ flat_map said_whole premises in
  let named name := if is_in name (names_of roundings) then None else Some (variable name) in
  from_start wholes steps (are_met roundings wholes named premises)
    (fun b met => if met then shown roundings wholes named conclusions b else true).

(* The terms of the constants that are given to some variables. *)
Fixpoint located (values : list (positive * tree)) : forking (positive -> option term) := match values with
  | [] => just (fun _ => None)
  | (name, u) :: rest => a <- value_of [] [] (fun _ => None) u ;; named <- located rest ;;
    just (fun other => if Pos.eqb other name then a else named other) end.

Definition meets_at roundings values conditions steps :=
  from_start (names_of roundings) steps (located values)
    (fun b named => shown roundings (names_of roundings) named conditions b).

Definition satisfiable conditions := forall P : Problem, exists s, admissible s /\ Forall (true_in s) conditions.

Theorem reads_sound roundings premises conclusions steps :
  reads roundings premises conclusions steps = true -> valid (map explicit premises) (map explicit conclusions).
Admitted.
Theorem meets_at_sound roundings values conditions steps :
  meets_at roundings values conditions steps = true -> satisfiable (map explicit conditions).
Admitted.
