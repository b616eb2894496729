(* The prover's normal form: sums of monomials, as in its terms.py and calculus.py.

   Each operation keeps the value of any term that has one, so nothing has to be known of a term's shape. Where the
   prover would decline, or fuel runs out, the result is merely not normal. *)
From Coq Require Import Qround Qabs Qpower Permutation.
From Coq Require String DecimalString.
From GdVerify Require Export Terms.

(** * Rationals, kept in lowest terms *)

Definition lowest q := match Qden q with xH => q | _ => Qred q end.
Definition qplus p q := lowest (p + q).
Definition qtimes p q := lowest (p * q).
Definition is_zero q := match Qnum q with Z0 => true | _ => false end.
Definition is_positive q := match Qnum q with Zpos _ => true | _ => false end.
Definition is_negative q := match Qnum q with Zneg _ => true | _ => false end.
Definition is_whole q := (Qnum q mod Zpos (Qden q) =? 0)%Z.
Definition is_even q := if is_whole q then Z.even (Qfloor q) else false.

(** * Lists *)

Section Lists.
Context {A : Type}.
Fixpoint inserted (compare : A -> A -> comparison) new l := match l with
  | [] => [new] | old :: rest => match compare new old with Gt => old :: inserted compare new rest | _ => new :: l end end.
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
  let (above, below) := partition (fun '(_, (atom, k)) => match atom with Call Exp _ => true | _ => is_positive k end) l in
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
    | [(powers, c)] => if match powers with [] => is_positive c | _ => false end || (1 <=? k)%Z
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
Fixpoint divided (divisor : Z -> Z) fuel k := match fuel with
  | O => [k]
  | S fuel => let q := divisor k in
    if (1 <? q) && (q <? k) && (k mod q =? 0) then divided divisor fuel q ++ divided divisor fuel (k / q) else [k] end.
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
(* Factors, which are prime unless the number is large. *)
Definition primes k := let fuel := Z.to_nat (Z.log2 k) in
  if k <? 2 ^ 64 then divided divisor fuel k else flat_map (divided Z.sqrt 1) (divided (trial 6 2) fuel k).
End Primes.
Definition prime_powers k (e : Q) : monomial :=
  if (k =? 1)%Z then [] else map (fun q => (Call Base (number (inject_Z q)), e)) (primes k).

Definition is_evidently_positive atom := match atom with
  | Pi | Call Exp _ => true
  | Call Base u => match rational u with Some c => is_positive c | None => false end
  | _ => false end.
(* A term that is not negative, as powers of atoms that are not negative. *)
Definition positive_part u : monomial :=
  let c := Qabs (pivot u) in
  let (positive, rest) := match each_times (/ c) (parts u) with
    | [(powers, sign)] => let (yes, no) := partition (fun w => is_evidently_positive (fst w)) powers in (yes, [(no, sign)])
    | l => ([], l) end in
  let rest := of_parts rest in
  prime_powers (Qnum c) 1 ++ prime_powers (Zpos (Qden c)) (-1) ++ positive ++
  if same rest (number 1) then [] else match sole rest with
    | Some (atom, e) => if is_even e then [(Call Base rest, 1%Q)] else [(atom, e)]
    | None => [(Call Base rest, 1%Q)] end.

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
  existsb (fun part => existsb (fun w => match fst w with Call (Base | Cos) _ => true | _ => false end) (fst part)) (parts u).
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
    (if negative then [] else [inequality (negated u) zero :: g]) ++ if positive then [] else [inequality u zero :: g] end.
Definition definedness g u : list goal := flat_map (fun '(v, s) => having g v s) (conditions u).

Section Laws.
Context {p : point}.
Lemma parts_has {u r} : has p (of_parts (parts u)) r <-> has p u r. Admitted.
Lemma arranged_has {u r} : has p u r -> has p (arranged u) r. Admitted.
Lemma number_has q : has p (number q) (Q2R q). Admitted.
Lemma variable_has name : has p (variable name) (p name). Admitted.
Lemma power_term_has {atom k r} : has p (Pow atom k) r -> has p (power_term atom k) r. Admitted.
Lemma opened_has {u r} : has p u r -> has p (opened u) r. Admitted.
Lemma rational_has {u c r} : rational u = Some c -> has p u r -> r = Q2R c. Admitted.
Lemma sole_has {u atom k r} : sole u = Some (atom, k) -> has p u r -> has p (Pow atom k) r. Admitted.
Lemma scaled_has c {u r} : has p u r -> has p (scaled c u) (Q2R c * r). Admitted.
Lemma plus_has {u v r s} : has p u r -> has p v s -> has p (plus u v) (r + s). Admitted.
Lemma times_has {u v r s} : has p u r -> has p v s -> has p (times u v) (r * s). Admitted.
Lemma negated_has {u r} : has p u r -> has p (negated u) (- r). Admitted.
Lemma minus_has {u v r s} : has p u r -> has p v s -> has p (minus u v) (r - s). Admitted.
Lemma total_has {l rs} : Forall2 (has p) l rs -> has p (total l) (fold_right Rplus 0 rs). Admitted.
Lemma multiply_has {l rs} : Forall2 (has p) l rs -> has p (multiply l) (fold_right Rmult 1 rs). Admitted.
Lemma product_has {l r} : has p (of_powers l) r -> has p (product l) r. Admitted.
Lemma raised_has {u r} k : has p u r -> power_domain r (Q2R k) -> has p (raised u k) (power r (Q2R k)). Admitted.
Lemma over_has {u v r s} : has p u r -> has p v s -> s <> 0 -> has p (over u v) (r / s). Admitted.
Lemma call_has g {u r} : has p u r -> domain g r -> has p (call g u) (applied g r). Admitted.
Lemma rebuilt_has {g k u r} : has p (Pow (Call g u) k) r -> has p (rebuilt g k u) r. Admitted.
Lemma mapped_has {q} image {u r} :
  (forall atom k s, has q (Pow atom k) s -> has p (image atom k) s) -> has q u r -> has p (mapped image u) r. Admitted.
Lemma rewritten_between {q} image {u r} :
  (forall atom k v s, image atom k = Some v -> has q (Pow atom k) s -> has p v s) ->
  (forall name, image (Var name) 1%Q = None -> p name = q name) -> has q u r -> has p (rewritten image u) r. Admitted.
Lemma rewritten_has image {u r} :
  (forall atom k v s, image atom k = Some v -> has p (Pow atom k) s -> has p v s) -> has p u r -> has p (rewritten image u) r. Admitted.
Lemma substituted_has name {v u s r} : has p v s -> has (moved p name s) u r -> has p (substituted name v u) r. Admitted.
Lemma collect_has wanted {u r} : has p u r -> has p (of_groups (collect wanted u)) r. Admitted.
Lemma conditions_hold {u v s} : defined p u -> In (v, s) (conditions u) -> defined p v /\ sign_in s (eval p v). Admitted.
Lemma conditions_suffice {u} : (forall v s, In (v, s) (conditions u) -> defined p v -> sign_in s (eval p v)) -> defined p u. Admitted.
Lemma having_sound {g u s r} : Forall refuted (having g u s) -> Forall (holds p) g -> has p u r -> sign_in s r. Admitted.
Lemma definedness_sound {g u} : Forall refuted (definedness g u) -> Forall (holds p) g -> defined p u. Admitted.
End Laws.
