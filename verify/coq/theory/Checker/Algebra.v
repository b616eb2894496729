(* The prover's normal form: sums of monomials, as in its terms.py and calculus.py.

   Each operation keeps the value of any term that has one, so nothing has to be known of a term's shape. Where the
   prover would decline, or fuel runs out, the result is merely not normal. *)
From Coq Require Import Qabs Permutation.
From Coq Require String DecimalString.
From GdVerify Require Export Powers.
Local Set Bullet Behavior "Strict Subproofs".   (* Loading Coquelicot turns bullets off. *)

(** * Lists *)

Section Lists.
Context {A : Type}.
Fixpoint inserted (compare : A -> A -> comparison) new l := match l with
  | [] => [new] | old :: rest => match compare new old with Gt => old :: inserted compare new rest | _ => new ::
    l end end.
Definition sorted compare := fold_right (inserted compare) [].
Definition distinct (equal : A -> A -> bool) l :=
  rev_append (fold_left (fun seen new => if find (equal new) seen then seen else new :: seen) l []) [].

(* A sum and a monomial are both sorted lists of keys with rationals, which add up where keys are equal. *)
Variable compare : A -> A -> comparison.
Fixpoint merge (l : list (A * Q)) : list (A * Q) -> list (A * Q) := match l with
  | [] => fun r => r
  | (u, p) :: l' => fix go r := match r with
    | [] => l
    | (v, q) :: r' => match compare u v with
      | Lt => (u, p) :: merge l' r | Gt => (v, q) :: go r'
      | Eq => let s := qplus p q in if is_zero s then merge l' r' else (u, s) :: merge l' r' end end end.
Fixpoint in_pairs ls := match ls with l :: r :: rest => merge l r :: in_pairs rest | _ => ls end.
Fixpoint rounds fuel ls := match ls with
  | [l] => l | _ => match fuel with O => concat ls | S fuel => rounds fuel (in_pairs ls) end end.
Definition merged ls := rounds (length ls) ls.
Definition gathered l := merged (map (fun entry => if is_zero (snd entry) then [] else [entry]) l).
Definition each_times k (l : list (A * Q)) := if is_zero k then [] else map (fun '(u, q) => (u, qtimes q k)) l.

Fixpoint lexical (exponents : Q -> Q -> comparison) (l r : list (A * Q)) := match l, r with
  | [], [] => Eq | [], _ => Lt | _, [] => Gt
  | (u, p) :: l, (v, q) :: r => compare u v or_else exponents p q or_else lexical exponents l r end.
End Lists.

(** * A term as a list of monomials with coefficients *)

Definition monomial := list (term * Q).
Definition polynomial := list (monomial * Q).
Definition monomial_order : monomial -> monomial -> comparison := lexical order rational_order.

Fixpoint of_powers (powers : monomial) := match powers with
  | [] => Num 1 | (atom, k) :: rest => Mul (Pow atom k) (of_powers rest) end.
Fixpoint of_parts (l : polynomial) := match l with
  | [] => Num 0 | (powers, c) :: rest => Add (Mul (Num c) (of_powers powers)) (of_parts rest) end.
Fixpoint powers_of u : monomial := match u with
  | Mul (Pow atom k) rest => (atom, k) :: powers_of rest
  | _ => if same u (Num 1) then [] else [(u, 1%Q)] end.
Fixpoint parts u : polynomial := match u with
  | Add (Mul (Num c) powers) rest => (powers_of powers, c) :: parts rest
  | Num q => if is_zero q then [] else [([], q)]
  | _ => [([(u, 1%Q)], 1%Q)] end.

(* Coq reads a term twice as fast if it is written with these, and so with few numerals. *)
Module Data.
Definition zero := Num 0.
Definition one := Num 1.
Definition power atom k := Mul (Pow atom k).
Definition once atom := power atom 1.
Definition multiple c powers := Add (Mul (Num c) powers).
Definition added := multiple 1.
Definition subtracted := multiple (-1).
End Data.

(* A term whose atoms are normal, put in order. *)
Definition arranged u := of_parts (gathered monomial_order (map (fun '(l, c) => (gathered order l, c)) (parts u))).
Definition number q := of_parts (parts (Num (lowest q))).
Definition power_term atom k := of_parts [([(atom, k)], 1%Q)].
Definition variable name := power_term (Var name) 1.
Definition opened atom := match atom with Call Base u => u | _ => power_term atom 1 end.
Definition rational u := match parts u with [] => Some 0%Q | [([], c)] => Some c | _ => None end.
Definition sole u := match parts u with [([power], c)] => if Qeq_bool c 1 then Some power else None | _ => None end.

(** * The prover's order, which is that of formulas as text. It only makes choices, so it needs no proof. *)

Module Spelling.
Import String DecimalString.
Local Open Scope string_scope.
Fixpoint letters fuel code rest := match fuel, code with
  | S fuel, Npos _ => letters fuel (N.shiftr code 8) (String (Ascii.ascii_of_N code) rest) | _, _ => rest end.
Definition digits k := NilEmpty.string_of_uint (Pos.to_uint k).
Definition bracketed s := "(" ++ s ++ ")".
Definition spelt_order := lexical String.compare Qcompare.
Definition first_order {A B} compare (u v : A * B) : comparison := compare (fst u) (fst v).

Section Formula.
Variable text : Q -> term -> string.   (* of a multiple of an argument *)
Definition name atom := match atom with
  | Var code => letters (Pos.size_nat code) (Npos code) "" | Pi => "pi"
  | Call g u => match g with Base => "" | Exp => "exp" | Log => "log" | Sin => "sin" | Cos => "cos"
      | Atan => "atan" | Asin => "asin" | Erf => "erf" end ++ bracketed (text 1 u)
  | _ => "?" end.
Definition named (powers : monomial) := sorted (first_order String.compare) (map (fun w => (name (fst w), w)) powers).
Definition key (l : list (string * (term * Q))) := map (fun '(s, (_, k)) => (s, k)) l.
Definition power '(s, (atom, k)) := match atom, Z.to_pos (Z.abs (Qnum k)), Qden k with
  | Call Exp u, _, _ => if Qeq_bool k 1 then s else "exp" ++ bracketed (text k u)
  | _, 1%positive, 1%positive => s
  | _, 1%positive, 2%positive => "sqrt" ++ match atom with Call Base _ => s | _ => bracketed s end
  | _, above, 1%positive => s ++ "**" ++ digits above
  | _, above, below => s ++ "**" ++ bracketed (digits above ++ "/" ++ digits below) end.
Definition part l c :=
  let (above, below) :=
    partition (fun '(_, (atom, k)) => match atom with Call Exp _ => true | _ => is_positive k end) l in
  let spelt k l := List.app (if Pos.eqb k 1 then [] else [digits k]) (map power l) in
  match spelt (Z.to_pos (Z.abs (Qnum c))) above with [] => "1" | l => concat "*" l end ++
  match spelt (Qden c) below with [] => "" | [s] => "/" ++ s | l => "/" ++ bracketed (concat "*" l) end.
Definition formula (l : polynomial) :=
  let place '(l, c) := ((if is_negative c then 2 else 0) + match l : list _ with [] => 1 | _ => 0 end)%Z in
  let compare u v := Z.compare (place u) (place v) or_else spelt_order (key (fst u)) (key (fst v)) in
  match sorted compare (map (fun '(powers, c) => (named powers, c)) l) with
  | [] => "0"
  | (l, c) :: rest => (if is_negative c then "-" else "") ++ part l c ++
    concat "" (map (fun '(l, c) => (if is_negative c then " - " else " + ") ++ part l c) rest) end.
End Formula.
Fixpoint text fuel k u := match fuel with O => "" | S fuel => formula (text fuel) (each_times k (parts u)) end.
End Spelling.

Definition depth := 40%nat.
Definition text := Spelling.text depth 1.
Definition atom_text := Spelling.name (Spelling.text depth).
Definition by_text {A} (spelt : A -> String.string) l := match l with
  | [] | [_] => l
  | _ => map snd (sorted (Spelling.first_order String.compare) (map (fun u => (spelt u, u)) l)) end.

(* The first coefficient in the prover's order. *)
Definition lead u := match parts u with
  | [] => 0%Q | [(_, c)] | ([], c) :: _ => c
  | part :: rest =>
    let keyed '(powers, c) := (Spelling.key (Spelling.named (Spelling.text depth) powers), c) in
    let earlier u v := match Spelling.spelt_order (fst u) (fst v) with Gt => v | _ => u end in
    snd (fold_left earlier (map keyed rest) (keyed part)) end.
Definition pivot u := let c := lead u in if is_zero c then 1%Q else c.

(** * Sums and products *)

Section Products.
Variable expand : monomial -> polynomial.
Definition cross (l r : polynomial) := merged monomial_order
  (flat_map (fun '(u, c) => map (fun '(v, e) => each_times (qtimes c e) (expand (merge order u v))) r) l).
Definition part_power powers c k := each_times (c ^ k) (expand (each_times (inject_Z k) powers)).

(* Whether a power of a sum has at most 300 parts. *)
Definition is_small size k := (if k =? 1 then true else if 300 <=? k then false else
  snd (Z.iter k (fun '(i, count) => (i + 1, count * (size + i) / (i + 1))) (0, 1)) <=? 300)%Z.
(* What is left of the exponent, and the factors that take the place of the rest. *)
Definition expansion atom e : option (Q * list polynomial) := match atom with
  | Call Base u => let k := Qfloor e in let kept := qplus e (inject_Z (- k)) in match parts u with
    | [(powers, c)] => if match powers with [] => is_positive c && (k <? 0)%Z | _ => false end || (1 <=? k)%Z
      then Some (kept, [part_power powers c k]) else None
    | l => if (1 <=? k)%Z then if is_small (Z.of_nat (length l)) k then Some (kept, repeat l (Z.to_nat k)) else None
      else None end
  | Call Cos u => let k := Qfloor (e / 2) in if ((1 <=? k) && (k <? 150))%Z
    then Some (qplus e (inject_Z (- (2 * k))), repeat [([], 1); ([(Call Sin u, 2)], -1)]%Q (Z.to_nat k)) else None
  | _ => None end.
Fixpoint expansions (powers : monomial) : monomial * list polynomial := match powers with
  | [] => ([], [])
  | (atom, e) :: rest => let (kept, ls) := expansions rest in match expansion atom e with
    | Some (e, new) => (if is_zero e then kept else (atom, e) :: kept, new ++ ls)
    | None => ((atom, e) :: kept, ls) end end.
End Products.
Fixpoint expanded fuel powers : polynomial := match fuel with
  | O => [(powers, 1%Q)]
  | S fuel => let (kept, ls) := expansions (expanded fuel) powers in fold_left (cross (expanded fuel)) ls [(kept, 1%Q)]
  end.

Definition scaled c u := of_parts (each_times c (parts u)).
Definition negated := scaled (-1).
Definition plus u v := of_parts (merge monomial_order (parts u) (parts v)).
Definition minus u v := plus u (negated v).
Definition total l := of_parts (merged monomial_order (map parts l)).
Definition times u v := of_parts (cross (expanded depth) (parts u) (parts v)).
Definition multiply l := match l with [] => number 1 | u :: rest => fold_left times rest u end.
Definition product (powers : monomial) := of_parts (expanded depth (gathered order powers)).

(** * Powers *)

Section Primes.
Local Open Scope Z_scope.
Fixpoint divided (divisor : Z -> Z) (finish : Z -> monomial) fuel k := match fuel with
  | O => finish k
  | S fuel => let q := divisor k in if (1 <? q) && (q <? k) && (k mod q =? 0)
    then divided divisor finish fuel q ++ divided divisor finish fuel (k / q) else finish k end.
Fixpoint trial fuel q k := match fuel with
  | O => 0 | S fuel => if k <? q * q then k else if k mod q =? 0 then q else trial fuel (q + 1) k end.
Fixpoint power_mod b e k := match e with
  | xH => b | xO e => power_mod (b * b mod k) e k | xI e => b * power_mod (b * b mod k) e k mod k end.
(* Pollard's rho, for 2^fuel steps. *)
Fixpoint pollard fuel k (state : Z * Z * Z) := match fuel, state with
  | O, (slow, fast, _) => let next i := (i * i + 1) mod k in
    let (slow, fast) := (next slow, next (next fast)) in (slow, fast, Z.gcd (slow - fast) k)
  | S fuel, (_, _, 1) => pollard fuel k (pollard fuel k state)
  | _, _ => state end.
Definition divisor k := match trial 500 2 k with
  | 0 => if forallb (fun b => power_mod b (Z.to_pos (k - 1)) k =? 1) [2; 3; 5] then k else snd (pollard 20 k (2, 2, 1))
  | q => q end.
Definition square_root k := let q := Z.sqrt k in if q * q =? k then q else k.
(* A power of a number, as powers of its factors. They are prime unless it is large. *)
Definition prime_powers k e :=
  let fuel := Z.to_nat (Z.log2 k) in let prime q := [(Call Base (number (inject_Z q)), e)] in
  if k =? 1 then [] else if k <? 2 ^ 64 then divided divisor prime fuel k
  else divided (trial 6 2) (divided square_root prime 1) fuel k.
End Primes.

Definition is_evidently_positive atom := match atom with
  | Pi | Call Exp _ => true
  | Call Base u => match rational u with Some c => is_positive c | None => false end
  | _ => false end.
(* An odd or fractional power has the sign of its atom. *)
Definition last_power u : monomial := if same u (number 1) then [] else match sole u with
  | Some (atom, e) => if is_even e then [(Call Base u, 1%Q)] else [(atom, e)]
  | None => [(Call Base u, 1%Q)] end.
(* A term that is not negative, as powers of atoms that are not negative. *)
Definition positive_part u : monomial :=
  let c := Qabs (pivot u) in
  let (positive, rest) := match each_times (/ c) (parts u) with
    | [(powers, sign)] => let (yes, no) := partition (fun w => is_evidently_positive (fst w)) powers in
      (yes, [(no, sign)])
    | l => ([], l) end in
  prime_powers (Qnum c) 1 ++ prime_powers (Zpos (Qden c)) (-1) ++ positive ++ last_power (of_parts rest).

Definition raised u k :=
  if is_zero k then number 1 else if Qeq_bool k 1 then u else match parts u, is_whole k with
  | [], _ => if is_negative k then Pow u k else u
  | [(powers, c)], true => of_parts (part_power (expanded depth) powers c (Qfloor k))
  | _, true => let c := pivot u in scaled (c ^ Qfloor k) (product [(Call Base (scaled (/ c) u), lowest k)])
  | _, false => product (each_times k (positive_part u)) end.
Definition over u v := times u (raised v (-1)).

(** * The elementary functions *)

Definition is_too_long u k := match rational u with
  | Some c => (100000 <? (1 + Z.log2 (Z.max (Z.abs (Qnum c)) (Zpos (Qden c)))) * Qfloor (Qabs k))%Z | None => false end.
Definition exponential_part '(powers, c) :=
  let u := product powers in match sole u with
  | Some (Call Log v, k) => if Qeq_bool k 1 && negb (is_too_long v c) then raised v c else power_term (Call Exp u) c
  | _ => power_term (Call Exp u) c end.
Definition exponential u := multiply (map exponential_part (parts u)).
Definition logarithm_part '(atom, e) :=
  scaled e match atom with Call Exp v => v | _ => opened (Call Log (opened atom)) end.
Definition logarithm u := total (map logarithm_part (positive_part u)).

Definition half_turns c := scaled c (opened Pi).
Definition sines := map (fun '(turns, k) => (turns, scaled (1 # 2) (raised (number k) (1 # 2))))
  [(0, 0); (1 # 6, 1); (1 # 4, 2); (1 # 3, 3); (1 # 2, 4)]%Q.
(* The sine of u + π·turns, or its cosine. *)
Definition wave (is_cosine : bool) u turns :=
  let general := opened (Call (if is_cosine then Cos else Sin) (plus u (half_turns turns))) in
  match parts u, sole u with
  | [], _ => match find (fun entry => Qeq_bool (fst entry) (if is_cosine then (1 # 2) - turns else turns)) sines with
    | Some (_, v) => v | None => general end
  | _, Some (Call Asin v, k) => if is_zero turns && Qeq_bool k 1
    then if is_cosine then raised (minus (number 1) (times v v)) (1 # 2) else v else general
  | _, _ => general end.
Definition quartered u turns :=
  let quarters := Qfloor (turns * 2) in
  let v := wave (Z.odd quarters) u (qplus turns (- (quarters # 2))) in if Z.odd (Z.div2 quarters) then negated v else v.
Definition sine u shift :=
  let c := match find (fun part => same (of_powers (fst part)) (of_powers [(Pi, 1%Q)])) (parts u) with
    | Some (_, c) => c | None => 0%Q end in
  let rest := minus u (half_turns c) in
  if is_negative (lead rest) then quartered (negated rest) (1 - (c + shift)) else quartered rest (c + shift).

Definition odd_call g u := if is_positive (lead u) then opened (Call g u) else negated (opened (Call g (negated u))).
Definition arcsine u := match find (fun entry => same (snd entry) u) sines with
  | Some (turns, _) => half_turns turns
  | None => match find (fun entry => same (snd entry) (negated u)) sines with
    | Some (turns, _) => negated (half_turns turns) | None => odd_call Asin u end end.
Definition arctangent u := match rational u with
  | Some c => if is_zero c || Qeq_bool c 1 || Qeq_bool c (-1) then half_turns (c / 4) else odd_call Atan u
  | None => odd_call Atan u end.
Definition call g u := match g with
  | Base => u | Exp => exponential u | Log => logarithm u | Sin => sine u 0 | Cos => sine u (1 # 2)
  | Atan => arctangent u | Asin => arcsine u | Erf => match parts u with [] => u | _ => odd_call Erf u end end.

(** * Rewriting *)

(* The power of a function's value. *)
Definition rebuilt g e u := match g with Exp => exponential (scaled e u) | _ => raised (call g u) e end.

(* Products that expand are associative only up to value, so three such factors must come in the prover's order. *)
Definition may_expand u :=
  existsb (fun part => existsb (fun w => match fst w with Call (Base | Cos) _ => true | _ => false end) (fst part))
    (parts u).
Definition same_power (v w : term * Q) := same (Pow (fst v) (snd v)) (Pow (fst w) (snd w)).
Definition mapped (image : term -> Q -> term) u :=
  let l := parts u in
  let table := map (fun w => (w, image (fst w) (snd w))) (distinct same_power (flat_map fst l)) in
  let looked_up w := match find (fun entry => same_power (fst entry) w) table with
    | Some entry => entry | None => (w, image (fst w) (snd w)) end in
  total (map (fun '(powers, c) =>
    let entries := map looked_up powers in
    let entries := if (3 <=? length (filter (fun entry => may_expand (snd entry)) entries))%nat
      then by_text (fun entry => atom_text (fst (fst entry))) entries else entries in
    scaled c (multiply (map snd entries))) l).

Section Rewriting.
Variable image : term -> Q -> option term.
Fixpoint verbatim u := match u with
  | Var _ => match image u 1 with Some v => v | None => u end
  | Add u v => Add (verbatim u) (verbatim v) | Mul u v => Mul (verbatim u) (verbatim v)
  | Pow u k => Pow (verbatim u) k | Call g u => Call g (verbatim u) | _ => u end.
Fixpoint rewriting fuel u := match fuel with
  | O => verbatim u
  | S fuel => mapped (fun atom k => match image atom k, atom with
    | Some v, _ => v
    | None, Call g v => let new := rewriting fuel v in if same new v then power_term atom k else rebuilt g k new
    | None, _ => power_term (verbatim atom) k end) u end.
Definition rewritten := rewriting depth.
End Rewriting.

Definition substitution name v atom k := match atom with
  | Var other => if Pos.eqb other name then Some (raised v k) else None
  | _ => if mentions name atom then None else Some (power_term atom k) end.
Definition substituted name v u := if mentions name u then rewritten (substitution name v) u else u.

(* The coefficient of each monomial in the wanted atoms. The empty monomial comes first, if it is there. *)
Fixpoint grouped key (c : term) groups := match groups with
  | [] => [(key, c)]
  | (other, old) :: rest => match monomial_order key other with
    | Lt => (key, c) :: groups | Eq => (other, plus c old) :: rest | Gt => (other, old) :: grouped key c rest end end.
Definition collect (wanted : term -> bool) u : list (monomial * term) := fold_right (fun '(powers, c) =>
  let (key, rest) := partition (fun w => wanted (fst w)) powers in grouped key (of_parts [(rest, c)])) [] (parts u).
Definition of_groups := fold_right (fun '(key, c) rest => Add (Mul (of_powers key) c) rest) (Num 0).

(** * Domains *)

Definition allowed_signs k := Signs (is_whole k) (negb (is_negative k)) true.
Fixpoint all_conditions u (later : list (term * signs)) := match u with
  | Add u v | Mul u v => all_conditions u (all_conditions v later)
  | Pow atom k => all_conditions atom match atom with
    | Pi | Call Exp _ => later
    | _ => if within ANY_SIGN (allowed_signs k) then later else (opened atom, allowed_signs k) :: later end
  | Call g u => all_conditions u match g with
    | Log => (u, POSITIVE) :: later
    | Asin => (plus (number 1) u, NONNEGATIVE) :: (minus (number 1) u, NONNEGATIVE) :: later
    | _ => later end
  | _ => later end.
Definition same_condition (c e : term * signs) :=
  if within (snd c) (snd e) && within (snd e) (snd c) then same (fst c) (fst e) else false.
Definition conditions u := distinct same_condition (all_conditions u []).

Definition inequality u (strict : bool) := Fact u (if strict then Positive else Nonnegative).
(* Subgoals that leave the term only these signs. *)
Definition having (g : goal) u s : list goal := match s with
  | Signs true false true => [Fact (negated u) Nonnegative :: Fact u Nonnegative :: g]
  | Signs negative zero positive =>
    (if negative then [] else [inequality (negated u) zero :: g]) ++ if positive then []
      else [inequality u zero :: g] end.
Definition definedness g u : list goal := flat_map (fun '(v, s) => having g v s) (conditions u).

(** * Laws of lists *)

Lemma by_text_permutes {A} spelt (l : list A) : Permutation l (by_text spelt l).
Proof.
  enough (Permutation l (map snd (sorted (Spelling.first_order String.compare) (map (fun u => (spelt u, u)) l))))
    by now destruct l as [|? []].
  induction l as [|u l IH]; [easy|]. etransitivity; [apply perm_skip, IH|]. clear IH. cbn [map sorted fold_right].
  fold (@sorted (String.string * A) (Spelling.first_order String.compare)).
  induction sorted as [|old rest IH]; [easy|]. cbn [inserted]. destruct Spelling.first_order; try easy.
  eapply perm_trans; [apply perm_swap | apply perm_skip, IH].
Qed.
Lemma in_distinct {A} equal (u : A) l : (forall v w, equal v w = true -> v = w) -> In u (distinct equal l) <-> In u l.
Proof.
  intros E. unfold distinct. rewrite <- rev_alt, <- in_rev. transitivity (In u [] \/ In u l); [|cbn; tauto].
  generalize (@nil A). induction l as [|new l IH]; intros seen; cbn; [tauto|]. rewrite IH.
  destruct find eqn:F; [|cbn; tauto]. apply find_some in F as [? <-%E]. intuition congruence.
Qed.
Lemma monomial_tie u v : monomial_order u v = Eq -> u = v.
Proof.
  revert v. induction u as [|[] u IH]; intros [|[] v]; try easy.
  now intros [->%order_tie [->%rational_tie ->%IH]%or_else_tie]%or_else_tie.
Qed.

(* The entries of a sum or a monomial have values, and an operation combines those. *)
Section Combining.
Context {A} (op : R -> R -> R) (unit : R) (value : A -> Q -> R -> Prop).
Inductive combines : list (A * Q) -> R -> Prop :=
| combines_nil : combines [] unit
| combines_cons u k l r s : value u k r -> combines l s -> combines ((u, k) :: l) (op r s).
Record lawful (compare : A -> A -> comparison) := {
  tie : forall u v, compare u v = Eq -> u = v;
  commutes : forall r s, op r s = op s r;
  associates : forall r s t, op (op r s) t = op r (op s t);
  neutral : forall r, op unit r = r;
  adds : forall u k l r s, value u k r -> value u l s -> value u (qplus k l) (op r s);
  vanishes : forall u k r, Q2R k = 0 -> value u k r -> r = unit }.
End Combining.

Section Merging.
Context {A op unit} {value : A -> Q -> R -> Prop} {compare} (L : lawful op unit value compare).
Notation combines := (combines op unit value).
Local Lemma swap r s t : op r (op s t) = op s (op r t).
Proof. destruct L as [_ C S _ _ _]. now rewrite <- !S, (C r). Qed.

Lemma combines_app l l' t : combines (l ++ l') t <-> exists r s, combines l r /\ combines l' s /\ t = op r s.
Proof.
  destruct L as [_ _ S N _ _]. split.
  - revert t. induction l; intros t H; [exists unit, t; now repeat constructor|].
    inversion_clear H as [|? ? ? r ? ? H']. destruct (IHl _ H') as (t1 & t2 & ? & ? & ->).
    exists (op r t1), t2. now repeat constructor.
  - intros (r & s & H & ? & ->). induction H; [now rewrite N | rewrite S; now constructor].
Qed.
Lemma combines_both l l' r s : combines l r -> combines l' s -> combines (l ++ l') (op r s).
Proof. intros. apply combines_app. eauto. Qed.
Lemma combines_unless_zero u k l r s : value u k r -> combines l s ->
  combines (if is_zero k then l else (u, k) :: l) (op r s).
Proof.
  intros V H. destruct L as [_ _ _ N _ Z], (is_zero_spec k) as [E|]; [now rewrite (Z _ _ _ E V), N | now constructor].
Qed.
Lemma combines_merge l l' r s : combines l r -> combines l' s -> combines (merge compare l l') (op r s).
Proof.
  destruct L as [T C S N Sum _]. intros H. revert l' s.
  induction H as [|u k l r t V H IH]; intros l' s H'; [now rewrite N|].
  induction H' as [|v e l' s t' W H' IH']; [rewrite C, N; now constructor|]. cbn [merge]. destruct compare eqn:E.
  - apply T in E as <-. rewrite S, (swap t), <- S. apply combines_unless_zero; auto.
  - rewrite S. constructor; [easy|]. apply IH. now constructor.
  - rewrite swap. now constructor.
Qed.
Lemma combines_merged ls r : combines (concat ls) r -> combines (merged compare ls) r.
Proof.
  assert (Pairs : forall ls r, combines (concat ls) r -> combines (concat (in_pairs compare ls)) r).
  { fix IH 1. intros [|l [|l' rest]] t; try (intros H; exact H). cbn.
    intros (? & ? & ? & (? & ? & ? & ?%IH & ->)%combines_app & ->)%combines_app.
    rewrite <- (associates _ _ _ _ L). apply combines_both; [now apply combines_merge | assumption]. }
  unfold merged. generalize (length ls). intros fuel. revert ls.
  induction fuel; intros [|l [|]] H; cbn [rounds]; auto; cbn in H; now rewrite app_nil_r in H.
Qed.
Lemma combines_gathered l r : combines l r -> combines (gathered compare l) r.
Proof.
  intros H. apply combines_merged. induction H as [|u k ? ? ? V _ IH]; [constructor|].
  generalize (combines_unless_zero _ _ _ _ _ V IH). cbn. now destruct is_zero.
Qed.
Lemma combines_permuted l l' : Permutation l l' -> forall r, combines l r -> combines l' r.
Proof.
  induction 1; auto; intros r V; inversion_clear V as [|? ? ? ? ? ? W]; [constructor; auto|].
  inversion_clear W. rewrite swap. now repeat constructor.
Qed.
Lemma combines_partition test l t : combines l t -> let (yes, no) := partition test l in
  exists r s, combines yes r /\ combines no s /\ t = op r s /\ Forall (fun w => test w = true) yes.
Proof.
  destruct L as [_ _ S N _ _]. induction 1 as [|u k l r t V _ IH]; cbn; [exists unit, unit; now repeat constructor|].
  destruct partition, IH as (s & s' & ? & ? & -> & ?).
  destruct test eqn:E; [exists (op r s), s' | exists s, (op r s')]; repeat constructor; auto using swap.
Qed.
End Merging.

(** * Values of monomials and polynomials *)

Definition power_has p atom k := has p (Pow atom k).
Notation monomial_has p := (combines Rmult 1 (power_has p)).
Definition part_has p powers c r := exists s, monomial_has p powers s /\ r = Q2R c * s.
Notation polynomial_has p := (combines Rplus 0 (part_has p)).

Section Values.
Context {p : point}.
Lemma has_eval {u} : defined p u -> has p u (eval p u). Proof. now split. Qed.
Lemma has_unique {u r s} : has p u r -> has p u s -> r = s. Proof. now intros [_ <-] [_ <-]. Qed.
Lemma Num_has q : has p (Num q) (Q2R q). Proof. now split. Qed.
Lemma integer_has k : has p (Num (k # 1)) (IZR k). Proof. split; [easy | apply Q2R_integer]. Qed.
Lemma Add_has {u v r s} : has p u r -> has p v s -> has p (Add u v) (r + s). Proof. now intros [? <-] [? <-]. Qed.
Lemma Mul_has {u v r s} : has p u r -> has p v s -> has p (Mul u v) (r * s). Proof. now intros [? <-] [? <-]. Qed.
Lemma Pow_has {u r} k : has p u r -> power_domain r (Q2R k) -> has p (Pow u k) (power r (Q2R k)).
Proof. intros [? <-] ?. now split. Qed.
Lemma Call_has g {u r} : has p u r -> domain g r -> has p (Call g u) (applied g r). Proof. now intros [? <-] ?. Qed.
Lemma Pow_1_has {u r} : has p (Pow u 1) r <-> has p u r.
Proof. unfold has. cbn. rewrite Q2R_integer, power_1. pose proof (domain_natural (eval p u) 1 Z.le_0_1). tauto. Qed.

Lemma monomials : lawful Rmult 1 (power_has p) order.
Proof.
  split; try (intros; ring); [apply order_tie | |]; unfold power_has, has; cbn.
  - intros u k l r s [[D K] <-] [[_ L] <-]. rewrite Q2R_qplus. now destruct (power_plus _ _ _ K L).
  - intros u k r -> [_ <-]. apply power_0.
Qed.
Lemma of_powers_has {l r} : has p (of_powers l) r <-> monomial_has p l r.
Proof.
  split; [|induction 1; [apply integer_has | now apply Mul_has]]. intros [D <-].
  induction l as [|[]]; [cbn; rewrite Q2R_integer; constructor | destruct D; constructor; [now split | auto]].
Qed.
Lemma polynomials : lawful Rplus 0 (part_has p) monomial_order.
Proof.
  split; try (intros; ring); [apply monomial_tie | |].
  - intros u k l ? ? (r & H & ->) (s & H' & ->). exists r. split; [easy|].
    apply of_powers_has in H, H'. rewrite Q2R_qplus, (has_unique H H'). ring.
  - intros u k ? E (r & _ & ->). rewrite E. ring.
Qed.
Lemma of_parts_has {l r} : has p (of_parts l) r <-> polynomial_has p l r.
Proof.
  split.
  - intros [D <-]. induction l as [|[]]; [cbn; rewrite Q2R_integer; constructor|].
    destruct D as [[_ D] ?]. constructor; auto. eexists. split; [apply of_powers_has, (has_eval D) | easy].
  - induction 1 as [|? ? ? ? ? (? & ?%of_powers_has & ->)]; [apply integer_has|].
    apply Add_has; [apply Mul_has|]; auto using Num_has.
Qed.

Local Definition alike u v := (defined p u <-> defined p v) /\ eval p u = eval p v.
Local Lemma powers_alike u : alike (of_powers (powers_of u)) u.
Proof.
  assert (Other : forall v, alike (of_powers (if same v (Num 1) then [] else [(v, 1%Q)])) v).
  { intros v. destruct same eqn:E; [now apply same_sound in E as ->|]. unfold alike. cbn.
    rewrite Q2R_integer, power_1. pose proof (domain_natural (eval p v) 1 Z.le_0_1). split; [tauto | ring]. }
  induction u as [| | | |[] _ v [D E]| |]; try apply Other. unfold alike. cbn. now rewrite D, E.
Qed.
Lemma parts_has {u r} : has p (of_parts (parts u)) r <-> has p u r.
Proof.
  enough (alike (of_parts (parts u)) u) as [D E] by (unfold has; now rewrite D, E).
  assert (Other : forall v, alike (of_parts [([(v, 1%Q)], 1%Q)]) v).
  { intros v. unfold alike. cbn.
    rewrite !Q2R_integer, power_1. pose proof (domain_natural (eval p v) 1 Z.le_0_1). split; [tauto | ring]. }
  induction u as [q| | |[| | | |[] w| |] _ v [D E]| | |]; try apply Other; unfold alike; cbn [parts].
  - destruct (is_zero_spec q); cbn; rewrite !Q2R_integer; split; (tauto || lra).
  - destruct (powers_alike w) as [D' E']. cbn. now rewrite D, E, D', E'.
Qed.
Lemma polynomial_of {u r} : has p u r -> polynomial_has p (parts u) r.
Proof. intros. now apply of_parts_has, parts_has. Qed.
Lemma one_part {powers c r} : polynomial_has p [(powers, c)] r <-> part_has p powers c r.
Proof.
  split; [inversion_clear 1 as [|? ? ? ? ? ? N]; inversion_clear N; now rewrite Rplus_0_r|].
  rewrite <- (Rplus_0_r r) at 2. now repeat constructor.
Qed.
Lemma one_power {atom k r} : monomial_has p [(atom, k)] r <-> has p (Pow atom k) r.
Proof. rewrite <- of_powers_has. unfold has. cbn. rewrite Q2R_integer, Rmult_1_r. tauto. Qed.
Lemma unit_part {powers r} : monomial_has p powers r -> polynomial_has p [(powers, 1%Q)] r.
Proof. intros. apply one_part. exists r. now rewrite Q2R_integer, Rmult_1_l. Qed.

Lemma number_has q : has p (number q) (Q2R q).
Proof. apply parts_has. rewrite <- Q2R_lowest. apply Num_has. Qed.
Lemma whole_number_has k : has p (number (k # 1)) (IZR k).
Proof. rewrite <- Q2R_integer. apply number_has. Qed.
Lemma power_term_has {atom k r} : has p (Pow atom k) r -> has p (power_term atom k) r.
Proof. intros. now apply of_parts_has, unit_part, one_power. Qed.
Lemma variable_has name : has p (variable name) (p name).
Proof. now apply power_term_has, Pow_1_has. Qed.
Lemma opened_has {u r} : has p u r -> has p (opened u) r.
Proof. intros H. destruct u as [| | | | | |[]]; try now apply power_term_has, Pow_1_has. now destruct H as [[]]. Qed.
Lemma rational_has {u c r} : rational u = Some c -> has p u r -> r = Q2R c.
Proof.
  unfold rational. intros E [_ <-]%parts_has.
  destruct parts as [|[[] ?] []]; inversion E; cbn; rewrite ?Q2R_integer; ring.
Qed.
Lemma sole_has {u atom k r} : sole u = Some (atom, k) -> has p u r -> has p (Pow atom k) r.
Proof.
  unfold sole. intros E H%polynomial_of. destruct parts as [|[[|w []] c] []]; try discriminate.
  destruct (Qeq_bool_spec c 1) as [C|]; inversion E; subst. apply one_part in H as (s & ?%one_power & ->).
  now rewrite C, Q2R_integer, Rmult_1_l.
Qed.

(** * Laws of sums and products *)

Lemma polynomial_scaled c {l r} : polynomial_has p l r -> polynomial_has p (each_times c l) (Q2R c * r).
Proof.
  unfold each_times. destruct (is_zero_spec c) as [->|_]; [rewrite Rmult_0_l; constructor|].
  induction 1 as [|? ? ? ? ? (t & ? & ->)]; rewrite ?Rmult_0_r, ?Rmult_plus_distr_l; constructor; [|easy].
  exists t. split; [easy | rewrite Q2R_qtimes; ring].
Qed.
Definition unsigned (l : monomial) := Forall (fun w => 0 <= eval p (fst w)) l.
Lemma unsigned_nonnegative {l r} : monomial_has p l r -> unsigned l -> 0 <= r.
Proof.
  induction 1 as [|? ? ? ? ? [_ <-]]; [intros; apply Rle_0_1|]. inversion_clear 1.
  apply Rmult_le_pos; [now apply power_nonnegative | auto].
Qed.
Lemma monomial_raised k {l r} : monomial_has p l r -> whole (Q2R k) \/ unsigned l -> power_domain r (Q2R k) ->
  monomial_has p (each_times k l) (power r (Q2R k)).
Proof.
  unfold each_times. destruct (is_zero_spec k) as [->|_]; [rewrite power_0; constructor|].
  induction 1 as [|u e l ? s [[U E] <-] H IH]; intros W D; [rewrite power_of_1; constructor|]. cbn [eval] in *.
  assert (W1 : whole (Q2R k) \/ 0 <= eval p u) by (destruct W as [|W]; [|inversion W]; auto).
  assert (W2 : whole (Q2R k) \/ unsigned l) by (destruct W as [|W]; [|inversion W]; auto).
  assert (W3 : whole (Q2R k) \/ 0 <= power (eval p u) (Q2R e) /\ 0 <= s)
    by (destruct W1, W2; auto using power_nonnegative, (unsigned_nonnegative H)).
  destruct (domain_mult _ _ _ W3 D). rewrite power_mult, power_power by easy. constructor; [|auto].
  rewrite <- Q2R_qtimes. apply (Pow_has _ (has_eval U)). rewrite Q2R_qtimes. now apply domain_power.
Qed.

Section Expanding.
Context {expand} (expand_has : forall l r, monomial_has p l r -> polynomial_has p (expand l) r).
Lemma cross_has {l l' r s} : polynomial_has p l r -> polynomial_has p l' s ->
  polynomial_has p (cross expand l l') (r * s).
Proof.
  intros H H'. apply (combines_merged polynomials).
  induction H as [|u c l ? t (r & U & ->) _ IH]; [rewrite Rmult_0_l; constructor|].
  cbn [flat_map]. rewrite concat_app, Rmult_plus_distr_r. apply (combines_both polynomials); [clear IH | easy].
  induction H' as [|v e l' ? t' (s & V & ->) _ IH]; [rewrite Rmult_0_r; constructor|].
  rewrite Rmult_plus_distr_l. apply (combines_both polynomials); [|easy]. up_to_equality.
  - apply polynomial_scaled, expand_has, (combines_merge monomials _ _ _ _ U V).
  - rewrite Q2R_qtimes. ring.
Qed.
Lemma part_power_has {powers c r} k : polynomial_has p [(powers, c)] r -> power_domain r (IZR k) ->
  polynomial_has p (part_power expand powers c k) (power r (IZR k)).
Proof.
  intros (s & H & ->)%one_part D. pose proof (whole_IZR k). apply domain_mult in D as [_ D]; [|auto].
  rewrite power_mult, <- Q2R_power by auto. apply polynomial_scaled, expand_has.
  rewrite <- (Q2R_integer k) in *. apply monomial_raised; auto.
Qed.

Local Definition multiplies ls s := forall l r, polynomial_has p l r ->
  polynomial_has p (fold_left (cross expand) ls l) (r * s).
Local Lemma repeated l s k : (1 <= k)%Z -> polynomial_has p l s -> multiplies (repeat l (Z.to_nat k)) (power s (IZR k)).
Proof.
  intros K H. rewrite <- (Z2Nat.id k) at 2 by lia. rewrite power_whole, <- pow_powerRZ.
  induction (Z.to_nat k) as [|i IH]; intros l' r H'; cbn; [now rewrite Rmult_1_r|].
  rewrite <- Rmult_assoc. now apply IH, cross_has.
Qed.
Local Lemma lowered atom e k r : has p (Pow atom e) r -> IZR k <= Q2R e -> (0 <= Q2R e -> (0 <= k)%Z) ->
  power_domain (eval p atom) (IZR k) /\
  exists s, has p (Pow atom (qplus e (inject_Z (- k)))) s /\ r = s * power (eval p atom) (IZR k).
Proof.
  intros [[U E] <-] L K.
  assert (D : power_domain (eval p atom) (IZR k)) by (destruct E; split; auto using IZR_le, whole_IZR).
  destruct (power_minus _ _ _ E D L). split; [easy|].
  assert (Q : Q2R (qplus e (inject_Z (- k))) = Q2R e - IZR k)
    by (unfold inject_Z; now rewrite Q2R_qplus, Q2R_integer, opp_IZR).
  eexists. split; [apply (Pow_has _ (has_eval U))|]; now rewrite Q.
Qed.
Local Lemma expansion_has atom e e' ls r : expansion expand atom e = Some (e', ls) -> has p (Pow atom e) r ->
  exists s t, has p (Pow atom e') s /\ multiplies ls t /\ r = s * t.
Proof.
  intros E H. destruct atom as [| | | | | |[] u]; try discriminate E; unfold expansion in E.
  all: assert (U : has p u (eval p u)) by (apply has_eval, H).
  - pose proof (Q2R_floor e) as F. destruct (lowered _ _ (Qfloor e) _ H) as (D & s & S & ->); [easy | |].
    { intros. apply Z.lt_pred_le, lt_IZR. cbn. lra. }
    apply polynomial_of in U. exists s, (power (eval p u) (IZR (Qfloor e))).
    destruct (parts u) as [|[powers c] []]; cbv zeta in E.
    1, 3: destruct (Z.leb_spec 1 (Qfloor e)); [|discriminate]; destruct is_small; inversion E; subst;
      auto using repeated.
    destruct (_ || _); inversion E; subst. split; [easy | split; [|easy]].
    intros l r L. now apply cross_has, part_power_has.
  - pose proof (Q2R_floor (e / 2)) as F. set (k := Qfloor (e / 2)) in *. cbv zeta in E.
    unfold Qdiv in F. rewrite Q2R_mult, Q2R_inverse, Q2R_integer in F.
    destruct (Z.leb_spec 1 k); [|discriminate]. destruct (_ && _); [|discriminate].
    destruct (lowered _ _ (2 * k) _ H) as (D & s & S & ->); [rewrite mult_IZR; lra | lia |].
    injection E as <- <-. eexists s, _. split; [exact S | split; [|easy]].
    rewrite mult_IZR, <- power_power by (try apply domain_natural; auto using whole_IZR; easy).
    apply repeated; [easy|]. apply of_parts_has. unfold has. cbn. rewrite !Q2R_integer, !power_2.
    pose proof (sin2_cos2 (eval p u)) as C. unfold Rsqr in C. pose proof (domain_natural (sin (eval p u)) 2 Z.le_0_2).
    destruct U. split; [tauto | lra].
Qed.
Lemma expansions_has {powers r} : monomial_has p powers r ->
  let (kept, ls) := expansions expand powers in polynomial_has p (fold_left (cross expand) ls [(kept, 1%Q)]) r.
Proof.
  intros H. enough (let (kept, ls) := expansions expand powers in
    exists s t, monomial_has p kept s /\ multiplies ls t /\ r = s * t) as E.
  { destruct expansions, E as (s & t & ? & M & ->). now apply M, unit_part. }
  induction H as [|atom e l r ? V _ IH]; cbn [expansions].
  - exists 1, 1. split; [constructor | split; [|ring]]. intros l r. now rewrite Rmult_1_r.
  - destruct expansions as [kept ls], IH as (s' & t' & K & M & ->). destruct expansion as [[e' new]|] eqn:E.
    + destruct (expansion_has _ _ _ _ _ E V) as (s & t & S & N & ->). exists (s * s'), (t * t').
      split; [now apply (combines_unless_zero monomials) | split; [|ring]].
      intros ? ? ?. rewrite fold_left_app, <- Rmult_assoc. auto.
    + exists (r * s'), t'. split; [now constructor | split; [easy | ring]].
Qed.
End Expanding.
Lemma expanded_has fuel : forall l r, monomial_has p l r -> polynomial_has p (expanded fuel l) r.
Proof.
  induction fuel as [|fuel IH]; intros l r H; [now apply unit_part|].
  apply (expansions_has IH) in H. cbn [expanded]. now destruct expansions.
Qed.

Lemma scaled_has c {u r} : has p u r -> has p (scaled c u) (Q2R c * r).
Proof. intros. now apply of_parts_has, polynomial_scaled, polynomial_of. Qed.
Lemma negated_has {u r} : has p u r -> has p (negated u) (- r).
Proof. intros H. up_to_equality; [apply scaled_has, H | rewrite Q2R_integer; ring]. Qed.
Lemma plus_has {u v r s} : has p u r -> has p v s -> has p (plus u v) (r + s).
Proof. intros. apply of_parts_has, (combines_merge polynomials); now apply polynomial_of. Qed.
Lemma minus_has {u v r s} : has p u r -> has p v s -> has p (minus u v) (r - s).
Proof. intros. now apply plus_has, negated_has. Qed.
Lemma times_has {u v r s} : has p u r -> has p v s -> has p (times u v) (r * s).
Proof. intros. apply of_parts_has, (cross_has (expanded_has _)); now apply polynomial_of. Qed.
Lemma product_has {l r} : has p (of_powers l) r -> has p (product l) r.
Proof. intros. now apply of_parts_has, expanded_has, (combines_gathered monomials), of_powers_has. Qed.
Lemma total_sum {l r} : has p (fold_right Add (Num 0) l) r -> has p (total l) r.
Proof.
  intros [D <-]. apply of_parts_has, (combines_merged polynomials).
  induction l; [cbn; rewrite Q2R_integer; constructor|].
  destruct D. apply (combines_both polynomials); auto using polynomial_of, has_eval.
Qed.
Lemma multiply_product {l r} : has p (fold_right Mul (Num 1) l) r -> has p (multiply l) r.
Proof.
  intros [D <-]. destruct l as [|u l]; [apply number_has|]. destruct D as [U%has_eval D].
  cbn [multiply fold_right eval].
  revert U. generalize (eval p u). revert u. induction l as [|v l IH]; intros u r U; cbn [fold_left fold_right eval].
  - now rewrite Q2R_integer, Rmult_1_r.
  - destruct D. rewrite <- Rmult_assoc. now apply IH, times_has, has_eval.
Qed.

(** * Laws of powers *)

Lemma pivot_nonzero u : Q2R (pivot u) <> 0.
Proof. unfold pivot. destruct (is_zero_spec (lead u)); [rewrite Q2R_integer; apply R1_neq_R0 | easy]. Qed.

Local Definition rooted l r := monomial_has p l r /\ unsigned l.
Local Lemma rooted_app l l' r s : rooted l r -> rooted l' s -> rooted (l ++ l') (r * s).
Proof. intros [] []. split; [now apply (combines_both monomials) | now apply Forall_app]. Qed.
Local Lemma rooted_power atom k r : has p atom r -> 0 <= r -> power_domain r (Q2R k) ->
  rooted [(atom, k)] (power r (Q2R k)).
Proof. intros H ? ?. split; [now apply one_power, Pow_has | destruct H as [_ <-]; now constructor]. Qed.
Local Lemma prime_powers_rooted e k : (0 < k)%Z -> rooted (prime_powers k e) (power (IZR k) (Q2R e)).
Proof.
  pose (right (F : Z -> monomial) := forall k, (0 < k)%Z -> rooted (F k) (power (IZR k) (Q2R e))).
  assert (Divided : forall divisor finish fuel, right finish -> right (divided divisor finish fuel)).
  { intros divisor finish fuel F. induction fuel as [|fuel IH]; [easy|]. intros i I. cbn [divided].
    destruct (_ && _) eqn:E; [|auto]. apply andb_prop in E as [[L%Z.ltb_lt M%Z.ltb_lt]%andb_prop E%Z.eqb_eq].
    assert (Q : (0 < divisor i)%Z) by now apply Z.lt_trans with 1%Z.
    assert (0 < i / divisor i)%Z by (apply Z.div_str_pos; auto using Z.lt_le_incl).
    apply Z.div_exact in E; [|now intros Z; rewrite Z in Q]. apply (f_equal IZR) in E.
    rewrite E, mult_IZR, power_mult by auto using IZR_le, Z.lt_le_incl. auto using rooted_app. }
  assert (right (fun q => [(Call Base (number (inject_Z q)), e)])).
  { intros i I%IZR_lt.
    apply rooted_power; [now apply (Call_has Base (whole_number_has i)) | now left | now apply domain_positive]. }
  intros K. unfold prime_powers. destruct (Z.eqb_spec k 1) as [->|_]; [rewrite power_of_1; split; constructor|].
  destruct (k <? _)%Z; apply Divided; auto.
Qed.
Local Lemma evidently_positive l r : monomial_has p l r -> Forall (fun w => is_evidently_positive (fst w) = true) l ->
  0 < r /\ unsigned l.
Proof.
  induction 1 as [|atom k l ? s [[D _] <-] _ IH]; [split; [apply Rlt_0_1 | constructor]|].
  intros [E [S U]%IH]%Forall_cons_iff. enough (P : 0 < eval p atom).
  { split; [now apply Rmult_lt_0_compat; [apply power_positive|] | constructor; [now left | easy]]. }
  destruct atom as [| | | | | |[] u]; try discriminate E; [apply PI_RGT_0 | cbn in E | apply exp_pos].
  destruct (rational u) as [c|] eqn:C; [|easy]. cbn. rewrite (rational_has C (has_eval (proj1 D))).
  now destruct (is_positive_spec c).
Qed.
Local Lemma last_power_rooted u r : has p u r -> 0 <= r -> rooted (last_power u) r.
Proof.
  intros H N. assert (Kept : rooted [(Call Base u, 1%Q)] r).
  { split; [now apply one_power, Pow_1_has, (Call_has Base H) | destruct H as [_ <-]; now constructor]. }
  unfold last_power. destruct same eqn:E.
  { apply same_sound in E as ->. rewrite (has_unique H (whole_number_has 1)). split; constructor. }
  destruct (sole u) as [[atom e]|] eqn:S; [|easy]. destruct (is_even e) eqn:Odd; [easy|].
  destruct (sole_has S H) as [[D P] <-]. apply (rooted_power _ _ _ (has_eval D)); [|easy].
  apply Rnot_lt_le. intros L. pose proof (power_reflected (eval p atom) e (proj2 P L)) as F. rewrite Odd in F.
  pose proof (power_positive (- eval p atom) (Q2R e)). cbn in N. lra.
Qed.
Local Lemma positive_part_rooted u r : has p u r -> 0 <= r -> rooted (positive_part u) r.
Proof.
  intros H N. unfold positive_part. assert (C : (0 < Qnum (Qabs (pivot u)))%Z).
  { generalize (pivot_nonzero u). destruct (pivot u) as [[] ?]; try easy. intros []. apply Rmult_0_l. }
  set (c := Qabs (pivot u)) in *. clearbody c.
  assert (C' : 0 < Q2R c) by (apply (reflect_iff _ _ (is_positive_spec c)); now destruct c as [[] ?]).
  apply polynomial_of, (polynomial_scaled (/ c)) in H. rewrite Q2R_inverse in H.
  set (split := match each_times _ _ with [] => _ | _ => _ end).
  assert (exists s t, rooted (fst split) s /\ 0 < s /\ polynomial_has p (snd split) t /\ / Q2R c * r = s * t)
    as (s & t & S & P & T & E).
  { subst split. destruct each_times as [|[powers sign] []].
    1, 3: exists 1, (/ Q2R c * r); repeat split; auto using Rlt_0_1, combines_nil, Rmult_1_l; constructor.
    apply one_part in H as (? & H & ->).
    apply (combines_partition monomials (fun w => is_evidently_positive (fst w))) in H.
    destruct partition, H as (s & t & S & T & -> & F). destruct (evidently_positive _ _ S F).
    exists s, (Q2R sign * t). repeat split; [easy.. | apply one_part; now exists t | ring]. }
  destruct split. up_to_equality.
  - repeat apply rooted_app; [now apply prime_powers_rooted..
    | exact S | apply last_power_rooted; [apply of_parts_has, T|]].
    apply Rmult_le_reg_l with s; [easy|]. rewrite Rmult_0_r, <- E.
    apply Rmult_le_pos; [left; now apply Rinv_0_lt_compat | easy].
  - rewrite !Q2R_integer, power_1, power_inverse, <- E, <- Rmult_assoc. fold (Q2R c). field. now apply Rgt_not_eq.
Qed.

Lemma raised_has {u r} k : has p u r -> power_domain r (Q2R k) -> has p (raised u k) (power r (Q2R k)).
Proof.
  intros H D. unfold raised. destruct (is_zero_spec k) as [->|K]; [rewrite power_0; apply whole_number_has|].
  destruct (Qeq_bool_spec k 1) as [->|_]; [now rewrite Q2R_integer, power_1|]. pose proof (polynomial_of H) as P.
  destruct (parts u) as [|[powers c] l].
  { destruct is_negative; [now apply Pow_has|]. inversion P. subst. now rewrite power_of_0. }
  destruct (is_whole_spec k) as [W|W]; destruct l.
  3, 4: destruct (positive_part_rooted _ _ H); [apply Rnot_lt_le; intros ?%D; easy|];
    apply product_has, of_powers_has, monomial_raised; auto.
  - rewrite (whole_floor _ W) in *. now apply of_parts_has, (part_power_has (expanded_has _)).
  - pose proof (pivot_nonzero u).
    replace r with (Q2R (pivot u) * (Q2R (/ pivot u) * r)) in D |- * by (rewrite Q2R_inverse; now field).
    apply domain_mult in D as [_ D]; [|auto]. rewrite power_mult by auto. rewrite (whole_floor _ W) at 1.
    rewrite <- Q2R_power. apply scaled_has, product_has, of_powers_has, one_power. rewrite <- (Q2R_lowest k) in D |- *.
    now apply Pow_has; [apply (Call_has Base (scaled_has _ H))|].
Qed.
Lemma over_has {u v r s} : has p u r -> has p v s -> s <> 0 -> has p (over u v) (r / s).
Proof.
  intros U V N. apply (times_has U). rewrite <- power_inverse, <- Q2R_integer. apply (raised_has _ V).
  rewrite Q2R_integer. split; [easy | auto using whole_IZR].
Qed.
Lemma root_has {u r} : has p u r -> 0 <= r -> has p (raised u (1 # 2)) (sqrt r).
Proof.
  intros H N. assert (E : Q2R (1 # 2) = / 2) by apply Rmult_1_l. rewrite <- power_half, <- E by easy.
  apply (raised_has _ H), domain_nonnegative; lra.
Qed.

(** * Laws of the elementary functions *)

Local Lemma exponential_has u r : has p u r -> has p (exponential u) (exp r).
Proof.
  intros H%polynomial_of. apply multiply_product.
  induction H as [|powers c l ? t (s & S%of_powers_has%product_has & ->) _ IH]; [rewrite exp_0; apply integer_has|].
  rewrite exp_plus. apply Mul_has; [clear IH | exact IH]. unfold exponential_part. set (v := product powers) in *.
  clearbody v.
  assert (Plain : has p (power_term (Call Exp v) c) (exp (Q2R c * s))).
  { rewrite <- (ln_exp s) at 1. rewrite <- power_exp by apply exp_pos.
    apply power_term_has, Pow_has; [now apply (Call_has Exp S) | apply domain_positive, exp_pos]. }
  destruct (sole v) as [[[| | | | | |[] w] k]|] eqn:E; try exact Plain.
  destruct (Qeq_bool_spec k 1) as [K|]; [|exact Plain]. destruct is_too_long; [exact Plain|].
  destruct (sole_has E S) as [[[W P] _] <-]. cbn [eval applied andb negb].
  rewrite K, Q2R_integer, power_1, <- power_exp by easy.
  now apply raised_has, domain_positive.
Qed.
Local Lemma logarithm_has u r : has p u r -> 0 < r -> has p (logarithm u) (ln r).
Proof.
  intros H P. apply total_sum. destruct (positive_part_rooted _ _ H (Rlt_le _ _ P)) as [M U]. clear H.
  induction M as [|atom e l ? s [[D _] <-] M IH]; [rewrite ln_1; apply integer_has|].
  inversion_clear U as [|? ? N U']. cbn [eval fst] in *.
  destruct (power_nonnegative _ (Q2R e) N) as [F|F]; [|rewrite <- F in P; lra].
  destruct (unsigned_nonnegative M U') as [S | <-]; [|lra].
  rewrite ln_mult by easy. apply Add_has; [clear IH | now apply IH]. unfold logarithm_part.
  destruct (Req_dec (Q2R e) 0) as [E|E].
  { unfold scaled, each_times. destruct (is_zero_spec e); [|easy]. rewrite E, power_0, ln_1. apply integer_has. }
  destruct N as [N|N]; [|rewrite <- N, power_of_0 in F; lra]. rewrite power_exp, ln_exp by easy. apply scaled_has.
  pose proof (opened_has (Call_has Log (opened_has (has_eval D)) N)) as Plain.
  destruct atom as [| | | | | |[] w]; try exact Plain. cbn. rewrite ln_exp. apply has_eval, D.
Qed.

Local Lemma half_turns_has c : has p (half_turns c) (Q2R c * PI).
Proof. now apply scaled_has, opened_has. Qed.
Local Lemma sines_have turns v : In (turns, v) sines -> 0 <= Q2R turns <= / 2 /\ has p v (sin (Q2R turns * PI)).
Proof.
  intros ([t k] & [= <- <-] & I)%in_map_iff.
  enough (0 <= Q2R t <= / 2 /\ 0 <= Q2R k /\ sin (Q2R t * PI) = Q2R (1 # 2) * sqrt (Q2R k)) as (? & ? & ->)
    by (split; [|apply scaled_has, root_has; [apply number_has|]]; easy).
  destruct I as [I|[I|[I|[I|[I|[]]]]]]; injection I as <- <-; rewrite !Q2R_integer; unfold Q2R; cbn [Qnum Qden];
    (split; [lra | split; [lra|]]); rewrite ?Rmult_1_l, (Rmult_comm _ PI).
  - rewrite Rmult_0_r, sin_0, sqrt_0. ring.
  - fold (PI / 6). rewrite sin_PI6, sqrt_1. lra.
  - fold (PI / 4). rewrite sin_PI4. replace (/ 2) with (/ (sqrt 2 * sqrt 2)) by (rewrite sqrt_sqrt; lra).
    field. apply sqrt2_neq_0.
  - fold (PI / 3). rewrite sin_PI3. lra.
  - fold (PI / 2). replace 4 with (2 * 2) by ring. rewrite sin_PI2, sqrt_square; lra.
Qed.
Local Lemma wave_has (is_cosine : bool) u turns r : has p u r ->
  has p (wave is_cosine u turns) ((if is_cosine then cos else sin) (r + Q2R turns * PI)).
Proof.
  intros H. unfold wave. set (general := opened _).
  assert (G : has p general ((if is_cosine then cos else sin) (r + Q2R turns * PI))).
  { apply opened_has. pose proof (plus_has H (half_turns_has turns)) as A.
    destruct is_cosine; [exact (Call_has Cos A I) | exact (Call_has Sin A I)]. }
  clearbody general. pose proof (polynomial_of H) as P. destruct (parts u).
  - inversion P. subst r. destruct find as [[t v]|] eqn:F; [|exact G].
    apply find_some in F as [[_ V]%sines_have E%Qeq_bool_eq%Qeq_eqR]. cbn [fst] in E. rewrite E in V. rewrite Rplus_0_l.
    destruct is_cosine; [|exact V]. rewrite <- sin_shift. up_to_equality; [exact V | f_equal; rewrite Q2R_minus; lra].
  - destruct (sole u) as [[[| | | | | |[] v] k]|] eqn:E; try exact G.
    destruct (is_zero_spec turns) as [T|]; [|exact G]. destruct (Qeq_bool_spec k 1) as [K|]; [|exact G].
    destruct (sole_has E H) as [[[V%has_eval D] _] <-]. cbn [eval applied andb domain] in *.
    rewrite T, K, Q2R_integer, power_1, Rmult_0_l, Rplus_0_r. destruct is_cosine; [|now rewrite sin_asin].
    rewrite cos_asin by easy. apply root_has; [exact (minus_has (whole_number_has 1) (times_has V V))|].
    replace (1 - _) with ((1 - eval p v) * (1 + eval p v)) by (unfold Rsqr; ring). apply Rmult_le_pos; lra.
Qed.
Local Lemma quartered_has u turns r : has p u r -> has p (quartered u turns) (sin (r + Q2R turns * PI)).
Proof.
  intros H. unfold quartered. generalize (Qfloor (turns * 2)). intros k.
  apply (wave_has (Z.odd k) _ (qplus turns (- (k # 2)))) in H. set (angle := r + Q2R (qplus _ _) * PI) in H.
  replace (r + Q2R turns * PI) with (IZR (Z.b2z (Z.odd k)) * (PI / 2) + angle + PI * IZR (Z.div2 k)).
  - rewrite sin_plus, cos_whole, (sin_eq_0_1 (PI * _)), <- Z.negb_odd, Rmult_0_r, Rplus_0_r
      by (eexists; apply Rmult_comm).
    destruct (Z.odd (Z.div2 k)); [apply negated_has in H|]; (up_to_equality; [exact H|]);
      destruct (Z.odd k); cbn [Z.b2z negb]; rewrite ?Rmult_1_l, ?Rmult_0_l, ?Rplus_0_l, <- ?cos_sin; ring.
  - unfold angle. rewrite Q2R_qplus, Q2R_opp. change (Q2R (k # 2)) with (IZR k / 2).
    rewrite (f_equal IZR (Z.div2_odd k)), plus_IZR, mult_IZR. field.
Qed.
Local Lemma sine_has u shift r : has p u r -> has p (sine u shift) (sin (r + Q2R shift * PI)).
Proof.
  intros H. unfold sine. set (c := match find _ _ with Some _ => _ | None => _ end). clearbody c.
  pose proof (minus_has H (half_turns_has c)) as M.
  destruct is_negative; [apply negated_has in M; rewrite <- sin_PI_x|].
  all: up_to_equality; [apply quartered_has, M | f_equal; rewrite ?Q2R_minus, Q2R_plus, ?Q2R_integer; ring].
Qed.
Local Lemma odd_call_has g u r : has p u r -> domain g r -> domain g (- r) -> applied g (- r) = - applied g r ->
  has p (odd_call g u) (applied g r).
Proof.
  intros H D D' O. unfold odd_call. destruct is_positive; [now apply opened_has, Call_has|].
  rewrite <- (Ropp_involutive (applied g r)), <- O. now apply negated_has, opened_has, Call_has; [apply negated_has|].
Qed.
Local Lemma arcsine_has u r : has p u r -> -1 <= r <= 1 -> has p (arcsine u) (asin r).
Proof.
  assert (Known : forall v s turns w, has p v s -> find (fun entry => same (snd entry) v) sines = Some (turns, w) ->
    has p (half_turns turns) (asin s)).
  { intros v s turns w V [[[L M] W]%sines_have E%same_sound]%find_some. cbn [snd] in E. subst w.
    rewrite (has_unique V W), asin_sin; [apply half_turns_has|]. pose proof PI_RGT_0 as P.
    apply (Rmult_le_compat_r PI) in L, M; lra. }
  intros H D. unfold arcsine. destruct find as [[]|] eqn:E; [eauto|]. clear E. destruct find as [[]|] eqn:E.
  - rewrite <- (Ropp_involutive (asin r)), <- asin_opp. apply negated_has, (Known _ _ _ _ (negated_has H) E).
  - apply (odd_call_has Asin _ _ H D); [cbn; lra | apply asin_opp].
Qed.
Local Lemma arctangent_has u r : has p u r -> has p (arctangent u) (atan r).
Proof.
  intros H. pose proof (odd_call_has Atan _ _ H I I (atan_opp r)) as G. unfold arctangent.
  destruct (rational u) as [c|] eqn:E; [|exact G]. destruct (_ || _) eqn:C; [|exact G].
  up_to_equality; [apply half_turns_has|]. rewrite (rational_has E H). unfold Qdiv. rewrite Q2R_mult, Q2R_inverse.
  destruct (is_zero_spec c) as [->|_];
    [|destruct (Qeq_bool_spec c 1) as [->|_]; [|destruct (Qeq_bool_spec c (-1)) as [->|]; [|easy]]].
  all: rewrite !Q2R_integer; change (-1) with (- (1)); rewrite ?atan_opp, ?atan_0, ?atan_1; field.
Qed.
Lemma call_has g {u r} : has p u r -> domain g r -> has p (call g u) (applied g r).
Proof.
  intros H D. destruct g; cbn [call applied]; [easy | now apply exponential_has | now apply logarithm_has | | |
    now apply arctangent_has | now apply arcsine_has |].
  - up_to_equality; [apply sine_has, H | f_equal; lra].
  - rewrite cos_sin. up_to_equality; [apply sine_has, H | f_equal; lra].
  - pose proof (polynomial_of H) as P. destruct (parts u); [|apply (odd_call_has Erf _ _ H I I), erf_is_odd].
    inversion P. subst. pose proof (erf_is_odd 0) as O. rewrite Ropp_0 in O. up_to_equality; [exact H | lra].
Qed.
Lemma rebuilt_has {g k u r} : has p (Pow (Call g u) k) r -> has p (rebuilt g k u) r.
Proof.
  intros [[[U%has_eval D] K] <-]. pose proof (raised_has k (call_has g U D) K) as Plain. destruct g; try exact Plain.
  cbn [eval applied]. rewrite power_exp, ln_exp by apply exp_pos. apply exponential_has, scaled_has, U.
Qed.
End Values.

(** * Laws of rewriting. A term may be read at one point, and its image at another. *)

Lemma mapped_has {p q} image {u r} :
  (forall atom k s, has q (Pow atom k) s -> has p (image atom k) s) -> has q u r -> has p (mapped image u) r.
Proof.
  intros I H%polynomial_of. apply total_sum.
  set (looked_up := fun w => match find _ _ with Some _ => _ | None => _ end).
  assert (L : forall w, looked_up w = (w, image (fst w) (snd w))).
  { intros [atom k]. unfold looked_up. destruct find eqn:F; [|easy].
    apply find_some in F as [([] & <- & _)%in_map_iff E%same_sound]. now inversion E. }
  clearbody looked_up. induction H as [|powers c l ? t (s & M & ->) _ IH]; [apply integer_has|].
  apply Add_has; [clear IH | exact IH]. apply scaled_has, multiply_product. rewrite (map_ext _ _ L).
  set (entries := if _ : bool then _ else _).
  assert (P : Permutation entries (map (fun w => (w, image (fst w) (snd w))) powers))
    by (subst entries; destruct Nat.leb; [symmetry; apply by_text_permutes | easy]).
  apply Permutation_map_inv in P as (reordered & -> & P). apply (combines_permuted monomials _ _ P) in M. clear - I M.
  induction M; [apply integer_has | now apply Mul_has; [apply I|]].
Qed.
Lemma rewritten_between {p q} image {u r} :
  (forall atom k v s, image atom k = Some v -> has q (Pow atom k) s -> has p v s) ->
  (forall name, image (Var name) 1%Q = None -> p name = q name) -> has q u r -> has p (rewritten image u) r.
Proof.
  intros I N. assert (V : forall u, defined q u -> has p (verbatim image u) (eval q u)).
  { clear u. induction u; intros D; cbn [verbatim eval]; try (now split).
    1: destruct image eqn:E; [now apply (I _ _ _ _ E), Pow_1_has | split; [|apply N]; easy].
    all: destruct D; auto using Add_has, Mul_has, Pow_has, Call_has. }
  unfold rewritten. generalize depth. intros fuel. revert u r.
  induction fuel as [|fuel IH]; intros u r; [intros [D <-]; now apply V|].
  cbn [rewriting]. apply mapped_has. intros atom k s H. destruct image eqn:E; [exact (I _ _ _ _ E H)|].
  destruct H as [[D K] <-].
  pose proof (power_term_has (Pow_has k (V _ D) K)) as Plain. destruct atom as [| | | | | |g v]; try exact Plain.
  destruct D as [D G]. pose proof (Pow_has k (Call_has g (IH _ _ (has_eval D)) G) K) as H. cbv zeta.
  destruct same eqn:S; [apply same_sound in S; rewrite S in H; now apply power_term_has | now apply rebuilt_has].
Qed.

Section Laws.
Context {p : point}.
Lemma rewritten_has image {u r} :
  (forall atom k v s, image atom k = Some v -> has p (Pow atom k) s -> has p v s) -> has p u r ->
    has p (rewritten image u) r.
Proof. intros I. now apply rewritten_between. Qed.
Lemma unmentioned_has name t {u r} : mentions name u = false -> has (moved p name t) u r <-> has p u r.
Proof. intros [E D]%(unmentioned name t p). unfold has. now rewrite E, D. Qed.
Lemma substituted_has name {v u s r} : has p v s -> has (moved p name s) u r -> has p (substituted name v u) r.
Proof.
  intros V. unfold substituted. destruct mentions eqn:M; [clear M | now apply unmentioned_has]. apply rewritten_between.
  - intros atom k w t E H. assert (Plain : mentions name atom = false -> has p (power_term atom k) t)
      by (intros; now apply power_term_has, (unmentioned_has name s)).
    destruct atom; unfold substitution in E; try (destruct mentions; inversion E; now apply Plain).
    destruct H as [[_ K] <-]. cbn [eval] in *. unfold moved in *. destruct Pos.eqb; inversion E. now apply raised_has.
  - intros other. unfold substitution, moved. now destruct Pos.eqb.
Qed.
Lemma collect_has wanted {u r} : has p u r -> has p (of_groups (collect wanted u)) r.
Proof.
  intros H%polynomial_of. unfold collect. induction H as [|powers c l ? t (? & M & ->) _ IH]; [apply integer_has|].
  cbn [fold_right]. apply (combines_partition monomials (fun w => wanted (fst w))) in M.
  destruct partition as [key rest], M as (r & s & K%of_powers_has & S & -> & _).
  assert (C : has p (of_parts [(rest, c)]) (Q2R c * s)) by (apply of_parts_has, one_part; now exists s).
  replace (Q2R c * (r * s)) with (r * (Q2R c * s)) by ring. revert C IH.
  generalize (of_parts [(rest, c)]) (Q2R c * s). intros v s' C. revert t.
  induction (fold_right _ [] l) as [|[other old] groups IH]; intros t G; cbn [grouped];
    [exact (Add_has (Mul_has K C) G)|].
  destruct monomial_order eqn:E; [|exact (Add_has (Mul_has K C) G)|]; destruct G
    as [[[O%has_eval D%has_eval] G%has_eval] <-].
  - apply monomial_tie in E as <-. up_to_equality; [exact (Add_has (Mul_has K (plus_has C D)) G)|].
    cbn. rewrite (has_unique K O). fold of_groups. ring.
  - up_to_equality; [exact (Add_has (Mul_has O D) (IH _ G)) | cbn; fold of_groups; ring].
Qed.

(** * Laws of domains *)

Local Ltac signs := unfold sign_in;
  cbn [may_be_negative may_be_zero may_be_positive POSITIVE NONNEGATIVE NONPOSITIVE NONZERO].
Lemma sign_positive r : sign_in POSITIVE r <-> 0 < r.
Proof. signs. split; [intros (N & Z & _); destruct (Rtotal_order r 0) as [?%N|[?%Z|]]; easy | repeat split; lra]. Qed.
Lemma sign_nonnegative r : sign_in NONNEGATIVE r <-> 0 <= r.
Proof. signs. split; [intros [N _]; apply Rnot_lt_le; now intros ?%N | repeat split; lra]. Qed.
Lemma sign_nonpositive r : sign_in NONPOSITIVE r <-> r <= 0.
Proof. signs. split; [intros (_ & _ & P); apply Rnot_lt_le; now intros ?%P | repeat split; lra]. Qed.
Lemma sign_nonzero r : sign_in NONZERO r <-> r <> 0.
Proof. signs. split; [now intros (_ & Z & _) ?%Z | repeat split; lra]. Qed.
Lemma sign_allowed r k : sign_in (allowed_signs k) r <-> power_domain r (Q2R k).
Proof.
  unfold allowed_signs, power_domain. signs. rewrite <- (reflect_iff _ _ (is_whole_spec k)).
  assert (negb (is_negative k) = true <-> 0 <= Q2R k) as -> by (destruct (is_negative_spec k); split; (easy || lra)).
  tauto.
Qed.

Local Lemma in_conditions u c : In c (conditions u) <-> In c (all_conditions u []).
Proof.
  apply in_distinct. unfold same_condition. intros [v s] [w t]. cbn [fst snd]. destruct (_ && _) eqn:E; [|easy].
  intros ->%same_sound. f_equal. destruct s as [[] [] []], t as [[] [] []]; (reflexivity || discriminate E).
Qed.
Lemma conditions_hold {u v s} : defined p u -> In (v, s) (conditions u) -> defined p v /\ sign_in s (eval p v).
Proof.
  pose (met c := defined p (fst c) /\ sign_in (snd c) (eval p (fst c))).
  assert (Met : forall v s r later, has p v r -> sign_in s r -> Forall met later -> Forall met ((v, s) :: later))
    by (intros ? ? ? ? [? <-] ? ?; now constructor).
  intros D I%in_conditions. apply (proj1 (Forall_forall met (all_conditions u []))) in I; [exact I | clear I].
  generalize (Forall_nil met). generalize (@nil (term * signs)).
  induction u as [| | | | |u IH k|g u IH]; intros later L; cbn [all_conditions]; try exact L; destruct D as [D K]; auto.
  - apply IH; [exact D|]. pose proof (Met _ _ _ _ (opened_has (has_eval D)) (proj2 (sign_allowed _ _) K) L) as M.
    destruct within; destruct u as [| | | | | |[]]; assumption.
  - apply IH; [exact D|]. apply has_eval in D.
    destruct g; try exact L; cbn in K; [now apply (Met _ _ _ _ D); [apply sign_positive|]|].
    apply (Met _ _ _ _ (plus_has (whole_number_has 1) D)), (Met _ _ _ _ (minus_has (whole_number_has 1) D)), L;
      apply sign_nonnegative; lra.
Qed.
Lemma conditions_suffice {u} : (forall v s, In (v, s) (conditions u) -> defined p v -> sign_in s (eval p v)) ->
  defined p u.
Proof.
  pose (met c := forall r, has p (fst c) r -> sign_in (snd c) r). intros H.
  assert (F : Forall met (all_conditions u [])) by (apply Forall_forall; intros [v s] I%in_conditions r [D <-]; auto).
  enough (E : forall later, Forall met (all_conditions u later) -> defined p u /\ Forall met later) by apply (E _ F).
  clear H F. induction u as [| | |u IH v IH'|u IH v IH'|u IH k|g u IH]; intros later F; cbn [all_conditions] in F;
    try easy.
  1, 2: now apply IH in F as [? []%IH'].
  all: apply IH in F as [D F]; cbn [defined]; rewrite and_assoc; (split; [exact D|]); apply has_eval in D.
  - assert (Plain : Forall met (if within ANY_SIGN (allowed_signs k) then later else (opened u, allowed_signs k) ::
      later) ->
      power_domain (eval p u) (Q2R k) /\ Forall met later).
    { rewrite <- sign_allowed. destruct within eqn:W; [split; [now apply (within_sound _ _ _ W) | easy]|].
      inversion_clear 1 as [|? ? M]. split; [apply M, opened_has, D | easy]. }
    destruct u as [| | | | | |[]]; try exact (Plain F); (split; [apply domain_positive | exact F]);
      [apply PI_RGT_0 | apply exp_pos].
  - destruct g; try easy; inversion_clear F as [|? ? M F']; [split; [apply sign_positive, M, D | easy]|].
    inversion_clear F' as [|? ? M']. split; [|easy].
    pose proof (proj1 (sign_nonnegative _) (M _ (plus_has (whole_number_has 1) D))).
    pose proof (proj1 (sign_nonnegative _) (M' _ (minus_has (whole_number_has 1) D))). cbn. lra.
Qed.

Lemma fact_holds {u r} relation : has p u r -> meets relation r -> holds p (Fact u relation).
Proof. intros [? <-] ?. now split. Qed.
Lemma inequality_holds {u r} strict : has p u r -> 0 <= r -> (strict = true -> 0 < r) -> holds p (inequality u strict).
Proof. intros H ? ?. apply (fact_holds _ H). destruct strict; cbn; auto. Qed.
Lemma having_sound {g u s r} : Forall refuted (having g u s) -> Forall (holds p) g -> has p u r -> sign_in s r.
Proof.
  intros R G H. pose proof (negated_has H) as N. rewrite Forall_forall in R.
  assert (Excluded : forall v t strict, has p v t -> In (inequality v strict :: g) (having g u s) -> 0 < t \/ t = 0 /\
    strict = false -> False).
  { intros v t strict V I T. apply (R _ I p). constructor; [|easy].
    apply (inequality_holds _ V); destruct T as [|[? ->]]; (easy || lra). }
  destruct s as [negative zero positive].
  repeat split; cbn [may_be_negative may_be_zero may_be_positive]; intros L; apply not_false_is_true; intros ->.
  - apply (Excluded _ _ zero N); [now left | lra].
  - destruct negative; [destruct positive|]; [| apply (Excluded _ _ false H) | apply (Excluded _ _ false N)].
    2, 4: now left. 2, 3: right; split; [lra | easy].
    apply (R _ (or_introl eq_refl) p). constructor; [|constructor; [|easy]]; eapply fact_holds; eauto; cbn; lra.
  - apply (Excluded _ _ zero H); [destruct negative, zero; cbn [having app In]; auto | lra].
Qed.
Lemma definedness_sound {g u} : Forall refuted (definedness g u) -> Forall (holds p) g -> defined p u.
Proof.
  intros R G. apply conditions_suffice. intros v s I D. unfold definedness in R.
  rewrite Forall_flat_map, Forall_forall in R.
  exact (having_sound (R _ I) G (has_eval D)).
Qed.
End Laws.
