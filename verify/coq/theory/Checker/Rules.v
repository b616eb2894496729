(* The prover's algebraic rules, as in its rules.py. A subgoal keeps every fact of its goal that it can. *)
From Coq Require Import Qround.
From GdVerify Require Export Factors.

Definition justified (applies : goal -> bool) (cases : goal -> list goal) :=
  forall g p, applies g = true -> Forall refuted (cases g) -> ~ Forall (holds p) g.
Definition rule_of {applies cases} (H : justified applies cases) : rule.
Proof.
  refine {| subgoals g := if applies g then Some (cases g) else None |}.
  abstract (intros g l E R p; destruct (applies g) eqn:A; inversion E; subst; now apply H).
Defined.
Definition always (g : goal) := true.

(* A fact's term, and whether it is strict. Where there is no such inequality it is 0 >= 0. *)
Definition fact_at (g : goal) i := match nth_error g i with
  | Some (Fact u Positive) => (u, true) | Some (Fact u Nonnegative) => (u, false) | _ => (number 0, false) end.
Definition target g := fact_at g (pred (length g)).
Definition signed g u s := definedness g u ++ having g u s.
Definition each_changed (change : term -> term) := map (fun fact => Fact (change (subject fact)) (says fact)).

(** * Cases, and facts drawn from others *)

Lemma cases_sound u :
  justified always (fun g => [Fact u Positive :: g; Fact (negated u) Nonnegative :: g] ++ definedness g u).
Admitted.
Definition Cases u := rule_of (cases_sound u).

Lemma whole_sound u : justified (fun g => is_whole_valued g u)
  (fun g => [Fact (negated u) Nonnegative :: g; Fact (minus u (number 1)) Nonnegative :: g]).
Admitted.
Definition WholeCases u := rule_of (whole_sound u).

(* The hints are for the coefficients that cancel, each beside its monomial. *)
Definition quotient (hints : list (term * hint)) u v :=
  let inside := atoms v in
  total (map (fun '(key, c) => let w := product key in
    times w (cancelled (option_map snd (find (fun entry => same (fst entry) w) hints)) (over c v)))
    (collect (fun atom => negb (existsb (same atom) inside)) u)).
Lemma divide_sound v hints : justified always
  (fun g => let (u, strict) := target g in (inequality (quotient hints u v) strict :: g) :: signed g v POSITIVE).
Admitted.
Definition Divide v hints := rule_of (divide_sound v hints).

(* A multiple of a fact: by a factor that is not negative, by a positive one, or of half an equation by any. *)
Inductive manner := Weakly | Strictly | Freely.
Inductive multiple := Multiple (index : nat) (factor : term) (how : manner).
Definition with_multiple g '(Multiple i factor how) '((u, strict, sides) : term * bool * list goal) :=
  let (v, is_strict) := fact_at g i in
  (plus u (times factor v), match how with Strictly => strict || is_strict | _ => strict end,
   definedness g factor ++ match how with
     | Weakly => having g factor NONNEGATIVE | Strictly => having g factor POSITIVE | Freely => having g v NONPOSITIVE
     end ++ sides).
Lemma sum_sound (start : goal -> nat) multiples : justified always (fun g =>
  let '(u, strict, sides) := fold_right (with_multiple g) (fact_at g (start g), []) multiples in
  (inequality u strict :: g) :: sides).
Admitted.
Definition Combine multiple := rule_of (sum_sound (fun g => pred (length g)) [multiple]).
Definition Linear multiples := rule_of (sum_sound (@length fact) multiples).

Inductive monotone := Exponential | Logarithm | Power (k : Q).
Definition image_by F u := match F with Exponential => call Exp u | Logarithm => call Log u | Power k => raised u k end.
Lemma apply_sound i F small : justified (fun _ => match F with Power k => is_positive k | _ => true end) (fun g =>
  let (u, strict) := fact_at g i in
  (inequality (minus (image_by F (plus u small)) (image_by F small)) strict :: g) ::
  signed g small match F with Exponential => ANY_SIGN | Logarithm => POSITIVE | Power _ => NONNEGATIVE end).
Admitted.
Definition Apply i F small := rule_of (apply_sound i F small).

Lemma square_sound weight root : justified always (fun g => let (u, strict) := target g in
  (inequality (plus u (times (times weight root) root)) strict :: g) :: signed g weight NONNEGATIVE ++ definedness g root).
Admitted.
Definition Square weight root := rule_of (square_sound weight root).

(** * Solving an equation for a variable *)

(* A monomial's coefficient, and the other groups. *)
Fixpoint coefficient key (groups : list (monomial * term)) := match groups with
  | [] => (number 0, [])
  | (other, c) :: rest => if same (of_powers other) (of_powers key) then (c, rest)
    else let (found, rest) := coefficient key rest in (found, (other, c) :: rest) end.
(* The term as high·x^degree + middle·x + constant, with no middle unless the degree is 2, and what is left over. *)
Definition trinomial name degree u :=
  let (high, groups) := coefficient [(Var name, degree)] (collect (mentions name) u) in
  let (constant, groups) := coefficient [] groups in
  let (middle, groups) := if Qeq_bool degree 2 then coefficient [(Var name, 1%Q)] groups else (number 0, groups) in
  (high, middle, constant, groups).
(* Each root of this degree, beside a term that must not be negative for it to be one. *)
Definition roots degree u :=
  if Qeq_bool degree 1 then [(u, number 0)] else (raised u (/ degree), u) ::
  if is_whole degree then let size := if is_even degree then u else negated u in [(negated (raised size (/ degree)), size)]
  else [].
Definition equation u g := Fact u Nonnegative :: Fact (negated u) Nonnegative :: g.
Lemma solve_sound i name degree centre_hint power_hint : justified
  (fun g => match trinomial name degree (fst (fact_at g i)) with (_, []) => is_positive degree | _ => false end)
  (fun g => let u := fst (fact_at g i) in
    let '(high, middle, constant, _) := trinomial name degree u in
    let centre := cancelled centre_hint (over (negated middle) (scaled 2 high)) in
    equation high (equation (plus (times middle (variable name)) constant) g) :: having g u NONPOSITIVE ++
    map (fun '(root, radicand) => Fact (times high high) Positive :: Fact radicand Nonnegative ::
           each_changed (substituted name (plus centre root)) g ++ g)
        (roots degree (cancelled power_hint (minus (times centre centre) (over constant high))))).
Admitted.
Definition Solve i name degree centre_hint power_hint := rule_of (solve_sound i name degree centre_hint power_hint).

(** * Changes of variables *)

Definition is_fresh new terms g := negb (existsb (mentions new) (terms ++ map subject g)).

Lemma affine_sound name new offset factor : justified (is_fresh new [Var name; offset; factor]) (fun g =>
  each_changed (substituted name (plus offset (times factor (variable new)))) g ::
  signed g factor NONZERO ++ definedness g offset).
Admitted.
Definition Affine name new offset factor := rule_of (affine_sound name new offset factor).

Lemma between_sound name new low high : justified (is_fresh new [Var name; low; high]) (fun g =>
  let width := minus high low in
  (Fact (variable new) Nonnegative :: Fact (minus (number 1) (variable new)) Nonnegative :: Fact width Nonnegative ::
   each_changed (substituted name (plus low (times width (variable new)))) g) ::
  definedness g low ++ definedness g high ++
  having g (minus (variable name) low) NONNEGATIVE ++ having g (minus high (variable name)) NONNEGATIVE).
Admitted.
Definition Between name new low high := rule_of (between_sound name new low high).

Lemma warp_sound name new F : justified
  (fun g => is_fresh new [Var name] g && match F with Power k => negb (is_zero k) | _ => true end)
  (fun g => let changed := each_changed (substituted name (image_by F (variable new))) g in match F with
    | Exponential => changed :: having g (variable name) POSITIVE
    | Logarithm => [Fact (variable new) Positive :: changed]
    | Power k => (inequality (variable new) (is_negative k) :: changed) ::
      having g (variable name) (Signs false (negb (is_negative k)) true) end).
Admitted.
Definition Warp name new F := rule_of (warp_sound name new F).

Definition turned '(sine, cosine) '(s, c) := (plus (times s cosine) (times c sine), minus (times c cosine) (times s sine)).
(* The whole number k, up to 12, for which the term is k·unit·x plus one without x. *)
Definition frequency name unit u := match snd (coefficient [] (collect (mentions name) u)) with
  | [([(Var _, k)], c)] => match rational (over c unit) with
    | Some q => if Qeq_bool k 1 && is_whole q && (Z.abs (Qfloor q) <=? 12)%Z then Some (Qfloor q) else None
    | None => None end
  | _ => None end.
Definition on_circle name unit sine cosine atom e := match atom with
  | Call ((Sin | Cos) as g) u => option_map (fun k =>
    let rest := minus u (scaled (inject_Z k) (times unit (variable name))) in
    let (s, c) := Nat.iter (Z.abs_nat k) (turned (if (0 <=? k)%Z then sine else negated sine, cosine))
      (call Sin rest, call Cos rest) in
    raised match g with Sin => s | _ => c end e) (frequency name unit u)
  | _ => None end.
Lemma circle_sound name unit new : justified (is_fresh new [Var name; unit]) (fun g =>
  let t := variable new in let size := plus (number 1) (times t t) in
  let at_point sine cosine := each_changed (rewritten (on_circle name unit sine cosine)) g in
  at_point (number 0) (number (-1)) :: at_point (over (scaled 2 t) size) (over (minus (number 1) (times t t)) size) ::
  definedness g unit).
Admitted.
Definition Circle name unit new := rule_of (circle_sound name unit new).
