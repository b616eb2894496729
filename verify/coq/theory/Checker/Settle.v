(* What the prover's `settle` draws from a goal's facts, as in its goals.py, and the rules that use it.

   A consequence is put together from the forms in module By, and carries the facts that it rests on. So one that
   several goals need is written once, and computed once. A form that does not apply yields nothing new. *)
From GdVerify Require Import SignRules.
From GdVerify Require Export Factors Ranges.

Lemma own_value p u : defined p u -> has p u (eval p u). Proof. easy. Qed.

(** * The bounds among facts *)

(* Any inequality bounds any variable. The bound is of use if its value is a constant. *)
Definition bounds_in fact : list bound :=
  match says fact, find (fun part => varies (of_powers (fst part))) (parts (subject fact)) with
  | (Positive | Nonnegative) as relation, Some ([(Var name, _)], c) =>
    [Bound name (is_negative c) ((if is_negative c then plus else minus) (variable name) (subject fact))
       (match relation with Positive => true | _ => false end)]
  | _, _ => [] end.
Lemma bounds_obeyed p facts : Forall (holds p) facts -> Forall (obeys p) (flat_map bounds_in facts).
Proof.
  intros F. apply Forall_flat_map. revert F. apply Forall_impl. intros [u relation] [D%own_value M]. unfold bounds_in.
  cbn [says subject] in *. destruct find as [[[|[[] ?] []] c]|]; try (now destruct relation).
  destruct (plus_has (variable_has name) D), (minus_has (variable_has name) D).
  destruct relation; repeat constructor 1; constructor; auto; destruct is_negative; split; auto; cbn [meets] in *; lra.
Qed.

Module By.

(** * What is known wherever some facts hold *)

Record known {A} (true_of : point -> A -> Prop) := Known {
  premises : goal; content : A; justified : forall p, Forall (holds p) premises -> true_of p content }.
Arguments premises {A true_of}. Arguments content {A true_of}. Arguments justified {A true_of}.

Section Inference.
Context {A B C : Type} {P : point -> A -> Prop} {Q : point -> B -> Prop} (R : point -> C -> Prop).
Definition outright c (H : forall p, R p c) := Known _ R [] c (fun p _ => H p).
Definition from_one step (H : forall p u, P p u -> R p (step u)) (u : known P) :=
  Known _ R (premises u) (step (content u)) (fun p F => H p _ (justified u p F)).
Lemma both (u : known P) (v : known Q) p : Forall (holds p) (premises u ++ premises v) ->
  P p (content u) /\ Q p (content v).
Proof. intros []%Forall_app. split; now apply justified. Qed.
Definition from_two step (H : forall p u v, P p u -> Q p v -> R p (step u v)) (u : known P) (v : known Q) :=
  Known _ R (premises u ++ premises v) (step (content u) (content v))
    (fun p F => H p _ _ (proj1 (both u v p F)) (proj2 (both u v p F))).
End Inference.
Definition all {A} {P : point -> A -> Prop} : list (known P) -> known (fun p => Forall (P p)) :=
  fold_right (from_two (fun p => Forall (P p)) cons (fun p => @Forall_cons _ (P p)))
    (outright _ [] (fun p => Forall_nil (P p))).

(* Functions that are right at a point: they bound a term's sign, or give an equal term, or one equal to a power. *)
Definition tells p (signs_of : term -> signs) := forall u r, has p u r -> sign_in (signs_of u) r.
Definition preserves p (change : term -> term) := forall u r, has p u r -> has p (change u) r.
Definition replaces p (image : term -> Q -> option term) :=
  forall atom k v r, image atom k = Some v -> has p (Pow atom k) r -> has p v r.
Definition consequence := known holds.
Definition reason := known tells.
Definition identity := known preserves.
Definition replacement := known replaces.

Definition given fact : consequence := Known _ holds [fact] fact (fun p => @Forall_inv _ (holds p) fact []).

Definition signed p u c := exists r, has p u r /\ sign r = c.
Definition alike p u v := forall r, has p u r -> signed p v (sign r).
Definition restated fact v := match says fact with Whole => fact | relation => Fact v relation end.

Lemma restated_holds p fact v : holds p fact -> signed p v (sign (eval p (subject fact))) -> holds p (restated fact v).
Proof.
  intros H (r & [D <-] & S). pose proof (in_said _ _ (proj2 H)) as M.
  rewrite sign_in_allows, <- S, <- sign_in_allows in M.
  unfold restated. destruct (says fact); auto; (split; [easy | now apply said_meets]).
Qed.
Lemma signed_times p u v c e : signed p u c -> signed p v e -> signed p (times u v) (sign_times c e).
Proof. intros (r & U & <-) (s & V & <-). exists (r * s). auto using times_has, sign_mult. Qed.
Definition unit c : Q := match c with Lt => -1 | Eq => 0 | Gt => 1 end.
Lemma signed_unit p c : signed p (number (unit c)) c.
Proof. exists (Q2R (unit c)). split; [apply number_has | rewrite sign_rational; now destruct c]. Qed.

(** * A fact about one variable as a bound on it *)

Definition cell (l : list consequence) := from_one (fun p => Forall (obeys p)) _ bounds_obeyed (all l).

Definition has_sign u c := match rational u with
  | Some q => within (only (rational_sign q)) (only c) | None => encloses [] u (only c) end.
Lemma has_sign_sound p u c r : has_sign u c = true -> has p u r -> sign r = c.
Proof.
  unfold has_sign. intros H U. destruct rational eqn:E.
  - rewrite (rational_has E U), sign_rational. now destruct c, rational_sign.
  - pose proof (encloses_sound H (Forall_nil _) U) as S%sign_in_allows. now destruct c, sign.
Qed.

(* A term with the sign of atom^k − value, in which the outermost function has gone to the other side. *)
Definition rooted bounds atom k value :=
  if Qeq_bool k 1 then Some (minus (opened atom) value) else
  if (if is_whole k then encloses bounds (opened atom) NONNEGATIVE else true) && has_sign value Gt && negb (is_zero k)
  then Some (times (number (unit (rational_sign k))) (minus (opened atom) (raised value (/ k)))) else None.
Definition inverted bounds atom k value := match atom with
  | Call Exp u => if has_sign value Gt then Some (minus (scaled k u) (call Log value)) else None
  | Call Log u => if Qeq_bool k 1 then Some (minus u (call Exp value)) else rooted bounds atom k value
  | _ => rooted bounds atom k value end.
(* For c·atom^k + constant, a term of the same sign with one function less. *)
Definition peeled bounds u :=
  let solved atom k c constant := let side := if has_sign c Gt then Gt else Lt in
    if has_sign c side
      then option_map (times (number (unit side))) (inverted bounds atom k (over (negated constant) c)) else None in
  match collect varies u with
  | [([(atom, k)], c)] => solved atom k c (number 0)
  | [([], constant); ([(atom, k)], c)] => solved atom k c constant
  | _ => None end.
Fixpoint as_bound fuel bounds u := match fuel, peeled bounds u with
  | S fuel, Some v => if same u v then u else as_bound fuel bounds v | _, _ => u end.

Section Bounds.
Context {p : point} {bounds : list bound} (obeyed : Forall (obeys p) bounds).
Lemma is_one k r : Qeq_bool k 1 = true -> power r (Q2R k) = r.
Proof. intros ->%Qeq_bool_eq%Qeq_eqR. rewrite RMicromega.Q2R_1. apply power_1. Qed.
Lemma is_positive_sound {u r} : has_sign u Gt = true -> has p u r -> 0 < r.
Proof. intros H U. generalize (has_sign_sound _ _ _ _ H U). now destruct (sign_cases r). Qed.

Lemma rooted_signed atom k value v r s : rooted bounds atom k value = Some v ->
  has p (Pow atom k) r -> has p value s -> signed p v (sign (r - s)).
Proof.
  unfold rooted. intros E [[A%own_value%opened_has D] <-] V. cbn [eval]. destruct Qeq_bool eqn:K.
  { injection E as <-. rewrite is_one by easy. eexists. eauto using minus_has. }
  destruct (_ && _) eqn:T in E; [injection E as <- | easy]. apply andb_prop in T as [[N S]%andb_prop Z].
  pose proof (is_positive_sound S V) as Pos. destruct (is_zero_spec k) as [|NZ]; [easy|].
  assert (0 <= eval p atom).
  { destruct (Rlt_le_dec (eval p atom) 0) as [L|]; auto. rewrite whole_is_whole in N by now apply D.
    now apply (encloses_sound N obeyed A) in L. }
  rewrite power_monotone, sign_mult, sign_rational, <- Q2R_inverse by auto.
  apply signed_times; [apply signed_unit|]. eexists. split; [|easy]. apply minus_has, raised_has; auto. split; lra.
Qed.
Lemma inverted_signed atom k value v r s : inverted bounds atom k value = Some v ->
  has p (Pow atom k) r -> has p value s -> signed p v (sign (r - s)).
Proof.
  destruct atom as [| | | | | |[] u]; try apply rooted_signed; unfold inverted.
  - destruct has_sign eqn:S; [intros [= <-] [[[U%own_value _] _] <-] V | easy].
    pose proof (is_positive_sound S V) as Pos.
    eexists. split; [exact (minus_has (scaled_has k U) (call_has Log V Pos))|]. cbn.
    now rewrite power_exp, ln_exp, <- sign_exp, exp_ln by auto using exp_pos.
  - destruct Qeq_bool eqn:K; [intros [= <-] [[[U%own_value Pos] _] <-] V | apply rooted_signed].
    eexists. split; [exact (minus_has U (call_has Exp V I))|]. cbn. now rewrite is_one, <- (sign_exp _ s), exp_ln.
Qed.
Lemma peeled_alike u v : peeled bounds u = Some v -> alike p u v.
Proof.
  cbv beta delta [peeled]. set (solved := fun atom k c constant => _). cbv zeta. intros E r U%(collect_has varies).
  assert (Solved : forall atom k c constant s, solved atom k c constant = Some v -> defined p (Pow atom k) ->
    defined p c -> has p constant s -> r = eval p c * eval p (Pow atom k) + s -> signed p v (sign r)).
  { clear E U. unfold solved. intros atom k c constant s E A%own_value C%own_value K ->.
    set (side := if has_sign c Gt then Gt else Lt) in E.
    assert (side <> Eq) by (unfold side; now destruct (has_sign c Gt)).
    destruct (has_sign c side) eqn:S; [apply (has_sign_sound p _ _ _) with (2 := C) in S | easy].
    assert (N : eval p c <> 0) by (destruct (sign_cases (eval p c)); congruence || lra).
    destruct inverted eqn:I; [injection E as <- | easy].
    replace (_ + s) with (eval p c * (eval p (Pow atom k) - - s / eval p c)) by now field. rewrite sign_mult, S.
    exact (signed_times _ _ _ _ _ (signed_unit _ _) (inverted_signed _ _ _ _ _ _ I A (over_has (negated_has K) C N))). }
  clearbody solved. destruct collect as [|[[|[atom k] []] c] rest]; try discriminate.
  - destruct rest as [|[[|[atom k] []] c'] []]; try discriminate. destruct U as [D <-]. cbn in D.
    apply (Solved _ _ _ _ (eval p c) E); unfold has; cbn; try tauto. lra.
  - destruct rest; [|easy]. destruct U as [D <-]. cbn in D.
    apply (Solved _ _ _ _ _ E) with (3 := number_has 0); cbn; try tauto. lra.
Qed.
Lemma as_bound_alike fuel u : alike p u (as_bound fuel bounds u).
Proof.
  revert u. induction fuel as [|fuel IH]; intros u r U; cbn [as_bound]; [now exists r|].
  destruct peeled as [v|] eqn:E; [destruct same|]; try now exists r. destruct (peeled_alike _ _ E _ U) as (s & V & <-).
  now apply IH.
Qed.
End Bounds.

Lemma bounded_holds p fact bounds : holds p fact -> Forall (obeys p) bounds ->
  holds p (restated fact (as_bound depth bounds (subject fact))).
Proof. intros H B. apply restated_holds, as_bound_alike, own_value, H; auto. Qed.
(* The fact as a bound on its one variable. *)
Definition bounded (c : consequence) l : consequence := from_two holds _ bounded_holds c (cell l).

(** * Reasons for a sign *)

Lemma evident_tells p :
  tells p (fun u => match rational u with Some q => only (rational_sign q) | None => ANY_SIGN end).
Proof. intros u r U. destruct rational eqn:E; [rewrite (rational_has E U); apply in_only, sign_rational | easy]. Qed.
Definition evident : reason := outright tells _ evident_tells.

Lemma enclosure_tells s p bounds :
  Forall (obeys p) bounds -> tells p (fun u => if encloses bounds u s then s else ANY_SIGN).
Proof. intros B u r U. destruct encloses eqn:E; [exact (encloses_sound E B U) | easy]. Qed.
Definition enclosure l s : reason := from_one tells _ (enclosure_tells s) (cell l).

Lemma multiple_tells q p fact signs_of : holds p fact -> tells p signs_of -> tells p (fun u =>
  signs_plus (signs_times (only (rational_sign q)) (signs_said (says fact)))
    (signs_of (minus u (scaled q (subject fact))))).
Proof.
  intros [D%own_value M%in_said] T u r U. rewrite <- (Rplus_minus (Q2R q * eval p (subject fact)) r).
  auto using in_plus, in_times, in_only, sign_rational, minus_has, scaled_has.
Qed.
(* The term is a multiple of a fact, plus a rest for whose sign there is a reason. *)
Definition multiple q (c : consequence) (rest : reason) : reason := from_two tells _ (multiple_tells q) c rest.

Lemma root_tells p bounds signs_of : Forall (obeys p) bounds -> tells p signs_of ->
  tells p (fun u => signs_of (as_bound depth bounds u)).
Proof. intros B T u r (s & V%T & E)%(as_bound_alike B depth). now rewrite sign_in_allows, <- E, <- sign_in_allows. Qed.
(* The term has the sign of the distance from its root. *)
Definition root l (distance : reason) : reason := from_two tells _ root_tells (cell l) distance.

Lemma together_tells p one other : tells p one -> tells p other -> tells p (fun u => meet (one u) (other u)).
Proof. unfold tells. auto using in_meet. Qed.
Definition together (one other : reason) : reason := from_two tells _ together_tells one other.

(** * Factors. The reasons for their signs come in the same order. *)

(* The signs that the first reason leaves the base of a power. *)
Definition first_signs (reasons : list (term -> signs)) v k :=
  meet (hd (fun _ => ANY_SIGN) reasons v) (allowed_signs k).
Lemma first_signs_sound {p reasons v k} : Forall (tells p) reasons -> defined p (Pow v k) ->
  sign_in (first_signs reasons v k) (eval p v) /\ Forall (tells p) (tl reasons).
Proof.
  intros T [V%own_value D%in_allowed]. destruct T; split; cbn [tl]; auto; apply in_meet; cbn; auto using in_any.
Qed.
Lemma product_cons c v k l : as_product (c, (v, k) :: l) = Mul (Pow v k) (as_product (c, l)). Proof. easy. Qed.

Fixpoint product_signs c powers reasons := match powers with
  | [] => only (rational_sign c)
  | (v, k) :: rest => signs_times (signs_raised (first_signs reasons v k) k) (product_signs c rest (tl reasons)) end.
Lemma factoring_tells h p reasons : Forall (tells p) reasons ->
  tells p (fun u => let (c, powers) := factors_of h u in product_signs c powers reasons).
Proof.
  intros T u r U. destruct (factors_of_has h U) as [D <-], factors_of as [c l]. clear U.
  revert reasons T. induction l as [|[v k] l IH]; intros reasons T; [apply in_only, sign_rational|].
  rewrite product_cons in *. destruct D as [V D], (first_signs_sound T V). apply in_times; [apply in_raised, V|]; auto.
Qed.
Definition factoring h (l : list reason) : reason := from_one tells _ (factoring_tells h) (all l).

(* The simplest term that has the sign of v^k, if v has one of these signs. *)
Definition stand_in v k s :=
  if is_zero k then number (unit Gt)
  else if may_be_zero s then if is_odd k || negb (may_be_negative s) then v else times v v
  else if is_odd k then
    if may_be_positive s then if may_be_negative s then v else number (unit Gt) else number (unit Lt)
  else number (unit Gt).
Lemma stand_in_signed p v k s r : has p v r -> sign_in s r -> signed p (stand_in v k s) (sign_raised (sign r) k).
Proof.
  intros V S%sign_in_allows. assert (One : signed p v (sign r)) by now exists r.
  pose proof (signed_times _ _ _ _ _ One One). unfold stand_in, sign_raised. destruct is_zero; [apply signed_unit|].
  destruct (sign r); cbn in S; rewrite S; destruct is_odd; cbn [orb negb];
    repeat match goal with |- context [if ?b then _ else _] => destruct b end; assumption || apply signed_unit.
Qed.
Fixpoint core (strict : bool) c powers reasons so_far := match powers with
  | [] => times so_far (number (unit (rational_sign c)))
  | (v, k) :: rest =>
    let s := meet (first_signs reasons v k) (if strict && negb (is_zero k) then NONZERO else ANY_SIGN) in
    core strict c rest (tl reasons) (times so_far (stand_in v k s)) end.
Lemma core_signed p strict c powers reasons so_far e : Forall (tells p) reasons -> defined p (as_product (c, powers)) ->
  (strict = true -> eval p (as_product (c, powers)) <> 0) -> signed p so_far e ->
  signed p (core strict c powers reasons so_far) (sign_times e (sign (eval p (as_product (c, powers))))).
Proof.
  revert reasons so_far e. induction powers as [|[v k] l IH]; intros reasons so_far e T D N S.
  { apply signed_times; auto. cbn [as_product fold_right snd fst eval]. rewrite sign_rational. apply signed_unit. }
  rewrite product_cons in *. destruct D as [V D], (first_signs_sound T V). cbn [eval] in *.
  assert (A : forall u v w, sign_times u (sign_times v w) = sign_times (sign_times u v) w) by now intros [] [] [].
  rewrite sign_mult, A, sign_power by apply V. apply IH; auto; [intros ?%N Z; rewrite Z in *; lra|].
  apply signed_times, stand_in_signed, in_meet; auto; [apply own_value, V|].
  destruct strict, (is_zero_spec k); try apply in_any. repeat split. intros Z. destruct N; auto.
  rewrite Z, power_of_0; lra.
Qed.
Lemma reduced_holds h p fact reasons : holds p fact -> Forall (tells p) reasons ->
  holds p (let (c, powers) := factors_of h (subject fact) in
    restated fact (core (negb (may_be_zero (signs_said (says fact)))) c powers reasons (number (unit Gt)))).
Proof.
  intros H T. destruct (factors_of_has h (own_value _ _ (proj1 H))) as [D V], factors_of as [c l].
  apply restated_holds; auto. rewrite <- V. apply (core_signed _ _ _ _ _ _ Gt); auto using signed_unit.
  rewrite V. destruct H as [_ M], (says fact); cbn in *; easy || lra.
Qed.
(* The fact without its factors of known sign. *)
Definition reduced h (c : consequence) (l : list reason) : consequence := from_two holds _ (reduced_holds h) c (all l).

Definition nonvanishing v s :=
  Fact (if may_be_positive s then if may_be_negative s then times v v else v else negated v) Positive.
Lemma factor_holds h i p fact signs_of : holds p fact -> tells p signs_of -> holds p match says fact with
  | Positive => let (v, k) := nth i (snd (factors_of h (subject fact))) (Pi, 0%Q) in
    if is_zero k then fact else nonvanishing v (first_signs [signs_of] v k)
  | _ => fact end.
Proof.
  intros H T. pose proof H as [U%own_value M]. destruct (says fact); auto.
  destruct (factors_of_has h U) as [D V], factors_of as [c l].
  cbn [snd]. assert (N : eval p (as_product (c, l)) <> 0) by (cbn [meets] in M; lra). clear V U M.
  revert i.
  induction l as [|[v k] l IH]; intros [|i]; auto; rewrite product_cons in *; cbn [nth eval] in *; destruct D as [V D].
  2: apply IH; auto; intros Z; rewrite Z in N; lra.
  destruct (is_zero_spec k); auto.
  destruct (first_signs_sound (Forall_cons _ T (Forall_nil _)) V) as [S%sign_in_allows _].
  destruct V as [V%own_value _], (times_has V V), (negated_has V), V. unfold nonvanishing, holds.
  destruct (sign_cases (eval p v)) as [Z| |]; [rewrite Z, power_of_0 in N; lra | |]; cbn [allows] in S; rewrite S;
    [destruct may_be_positive | destruct may_be_negative]; (split; [easy | cbn [meets says subject]; clear IH N; nra]).
Qed.
(* No factor of a positive term is zero. *)
Definition factor h i (c : consequence) (why : reason) : consequence := from_two holds _ (factor_holds h i) c why.

(** * Logarithms and roots of products *)

Section Apart.
Variable wanted : signs.
(* The factors that have the wanted signs, or do so once negated; the others; and the sign that the negations cost. *)
Fixpoint split powers reasons : monomial * list (term * Q) * bool := match powers with
  | [] => ([], [], false)
  | (v, k) :: rest => let '(out, kept, flipped) := split rest (tl reasons) in let s := first_signs reasons v k in
    (* The prover does not infer from a negative exponent that its base is not zero. *)
    if is_zero k || negb (may_be_zero wanted) && may_be_zero (hd (fun _ => ANY_SIGN) reasons v)
    then (out, (v, k) :: kept, flipped)
    else if within s wanted then ((v, k) :: out, kept, flipped)
    else if within (signs_times NEGATIVE s) wanted && is_whole k
      then ((negated v, k) :: out, kept, xorb (is_odd k) flipped)
    else (out, (v, k) :: kept, flipped) end.
Definition apart c powers reasons := let '(out, kept, flipped) := split powers reasons in
  (out, scaled (if flipped then -1 else 1) (recombined (c, kept))).

Definition taken_out p '(v, k) := defined p (Pow v k) /\ Q2R k <> 0 /\ sign_in wanted (eval p v).
Hypothesis not_negative : may_be_negative wanted = false.
Lemma wanted_nonnegative r : sign_in wanted r -> 0 <= r.
Proof. intros [N _]. apply Rnot_lt_le. intros L%N. congruence. Qed.
Lemma apart_has p c powers reasons r : Forall (tells p) reasons -> has p (as_product (c, powers)) r ->
  let (out, rest) := apart c powers reasons in
  Forall (taken_out p) out /\ exists s, has p rest s /\ r = s * eval p (of_powers out).
Proof.
  intros T [D <-]. unfold apart. enough (let '(out, kept, flipped) := split powers reasons in
    Forall (taken_out p) out /\ defined p (as_product (c, kept)) /\
    eval p (as_product (c, powers)) =
      Q2R (if flipped then -1 else 1) * eval p (as_product (c, kept)) * eval p (of_powers out)) as H.
  { destruct split as [[out kept] flipped], H as (F & K%own_value%recombined_has & E). eauto using scaled_has. }
  revert reasons T. induction powers as [|[v k] l IH]; intros reasons T; [cbn; repeat split; auto; lra|].
  rewrite product_cons in *. destruct D as [V D], (first_signs_sound T V) as [S T']. specialize (IH D _ T').
  cbn [split eval]. destruct split as [[out kept] flipped], IH as (F & K & ->).
  destruct (is_zero_spec k); cbn [orb];
    [|destruct (negb _ && _); [|destruct (within _ wanted) eqn:W; [|destruct (_ && _) eqn:N]]];
    rewrite ?product_cons; cbn [eval of_powers]; try (split; [easy | split; [now split | ring]]).
  - split; [|split; [easy | ring]]. constructor; auto. split; eauto using within_sound.
  - apply andb_prop in N as [N I]. destruct (negated_has (own_value _ _ (proj1 V))) as [V' E].
    assert (S' : sign_in wanted (- eval p v)).
    { apply (within_sound _ _ _ N). replace (- eval p v) with (-1 * eval p v) by ring. apply in_times, S.
      apply (in_only Lt), sign_is. lra. }
    pose proof (wanted_nonnegative _ S'). split; [|split; auto].
    + constructor; auto. unfold taken_out. cbn [defined]. rewrite E. repeat (split; auto); intros; [apply V|]; lra.
    + rewrite E, (power_opp (eval p v)) by (auto; lra). destruct is_odd, flipped; cbn [xorb]; lra.
Qed.
End Apart.

Definition logarithm_apart '(out, rest) :=
  fold_right (fun '(v, k) u => plus (scaled k (call Log v)) u) (call Log rest) (out : monomial).
Lemma logarithm_has p out rest s : Forall (taken_out NONNEGATIVE p) out -> has p rest s ->
  0 < s * eval p (of_powers out) -> has p (logarithm_apart (out, rest)) (ln (s * eval p (of_powers out))).
Proof.
  intros F S. induction F as [|[v k] out ([V%own_value _] & K & N%wanted_nonnegative) _ IH]; auto; cbn [eval of_powers].
  { rewrite RMicromega.Q2R_1, Rmult_1_r. now apply (call_has Log). }
  destruct N as [N|<-]; [|rewrite power_of_0; lra]. rewrite power_exp by easy.
  pose proof (exp_pos (Q2R k * ln (eval p v))).
  rewrite <- Rmult_assoc, (Rmult_comm s), Rmult_assoc. intros P.
  assert (0 < s * eval p (of_powers out)) by (clear IH; nra).
  rewrite ln_mult, ln_exp by easy. apply plus_has; auto. now apply scaled_has, (call_has Log).
Qed.

Definition root_apart e '(out, rest) :=
  fold_left (fun u '(v, k) => times u (raised v (Qred (k * e)))) (out : monomial) (raised rest e).
Lemma root_has wanted p out rest s e : may_be_negative wanted = false -> Forall (taken_out wanted p) out ->
  has p rest s -> 0 <= s -> Q2R e <> 0 -> (s * eval p (of_powers out) = 0 -> 0 <= Q2R e) ->
  has p (root_apart e (out, rest)) (power (s * eval p (of_powers out)) (Q2R e)).
Proof.
  intros W F S N E Z. assert (U : has p (raised rest e) (power s (Q2R e))).
  { apply raised_has; auto. split; intros L; [apply Z; rewrite L; ring | lra]. }
  unfold root_apart. revert U. generalize (raised rest e). clear S. revert s N Z.
  induction F as [|[v k] out ([V%own_value [D _]] & K & P%wanted_nonnegative) _ IH]; auto;
    cbn [eval of_powers fold_left]; intros s N Z u U.
  { now rewrite RMicromega.Q2R_1, Rmult_1_r. }
  rewrite <- Rmult_assoc in *. apply IH; auto using Rmult_le_pos, power_nonnegative. rewrite power_of_product by easy.
  rewrite <- Q2R_mult, <- (Qeq_eqR _ _ (Qred_correct (k * e))). apply times_has, raised_has; auto.
  rewrite (Qeq_eqR _ _ (Qred_correct _)), Q2R_mult. split; intros L; [|lra].
  apply Rmult_le_pos; auto. apply Z. rewrite L, power_of_0 by easy. ring.
Qed.
Lemma product_positive p out : Forall (taken_out POSITIVE p) out -> 0 < eval p (of_powers out).
Proof.
  induction 1 as [|[v k] out (_ & _ & S%(said_meets Positive))]; cbn; easy || lra || idtac.
  rewrite power_exp; auto using Rmult_lt_0_compat, exp_pos.
Qed.

(* A factor that may vanish would hide the sign of the rest, so it leaves a root only if they all do. *)
Definition in_pieces h reasons g k u := let (c, powers) := factors_of h u in match g with
  | Log => raised (logarithm_apart (apart NONNEGATIVE c powers reasons)) k
  | Base => let weakly := apart NONNEGATIVE c powers reasons in
    if is_whole k then rebuilt g k u
    else if (if rational (snd weakly) then has_sign (snd weakly) Gt else false) then root_apart k weakly
    else root_apart k (apart POSITIVE c powers reasons)
  | _ => rebuilt g k u end.
Definition rebuilds p (build : function -> Q -> term -> term) :=
  forall g k u r, has p (Pow (Call g u) k) r -> has p (build g k u) r.
Lemma pieces_rebuild h p reasons : Forall (tells p) reasons -> rebuilds p (in_pieces h reasons).
Proof.
  intros T g k u r H. pose proof (rebuilt_has H) as Whole. unfold in_pieces.
  destruct H as [[[U%own_value%(factors_of_has h) G] D] <-], factors_of as [c l].
  pose proof (apart_has NONNEGATIVE eq_refl _ _ _ _ _ T U) as Weak.
  pose proof (apart_has POSITIVE eq_refl _ _ _ _ _ T U) as Strong.
  destruct g; only 2, 4-8: exact Whole.
  all: cbn [eval applied domain] in *; destruct (apart NONNEGATIVE) as [out rest], Weak as (F & s & S & V).
  2: apply raised_has; auto; rewrite V in *; now apply logarithm_has.
  cbv zeta. destruct (is_whole k) eqn:W; [exact Whole|]. destruct D as [Z N].
  assert (K : Q2R k <> 0) by (intros K; rewrite whole_is_whole in W; [easy | now exists 0%Z]). cbn [snd].
  destruct (if rational rest then _ else _) eqn:P.
  - destruct rational; [|easy]. rewrite V in *. apply (root_has NONNEGATIVE); auto. left. exact (is_positive_sound P S).
  - clear F S V Whole. destruct apart as [out' rest'], Strong as (F & s' & S & V). rewrite V in *.
    apply (root_has POSITIVE); auto.
    pose proof (product_positive _ _ F). apply Rnot_lt_le. intros L. rewrite whole_is_whole in W; [easy | apply N; nra].
Qed.
(* A logarithm or root is taken apart by the signs of its argument's factors, or left intact. *)
Definition pieces h (l : list reason) := from_one rebuilds _ (pieces_rebuild h) (all l).
Definition intact := outright rebuilds rebuilt (fun p g k u r => rebuilt_has).

(** * Equal terms *)

Lemma inside_replaces atom k p change build : preserves p change -> rebuilds p build -> replaces p (fun other e =>
  match other with
  | Call g u => if same (Pow other e) (Pow atom k) then Some (build g e (change u)) else None
  | _ => None end).
Proof.
  intros C B other e w r. destruct other as [| | | | | |g u]; try discriminate.
  destruct same; [intros [= <-] [[[U%own_value%C G] D] <-] | easy].
  apply B. destruct U as [U E]. unfold has. cbn in *. now rewrite E.
Qed.
(* One power of a function, built anew on another form of its argument. *)
Definition inside atom k (argument : identity) (build : known rebuilds) : replacement :=
  from_two replaces _ (inside_replaces atom k) argument build.

Lemma pinned_replaces name p fact signs_of : holds p fact -> tells p signs_of -> replaces p (fun atom k =>
  if (if same atom (Var name) then within (meet (signs_said (says fact)) (signs_of (subject fact))) NOUGHT else false)
  then Some (raised (minus (variable name) (subject fact)) k) else None).
Proof.
  intros [U%own_value M%in_said] T atom k v r. destruct same eqn:E; [apply same_sound in E as -> | easy].
  destruct within eqn:W; [intros [= <-] [[_ D] <-] | easy]. apply raised_has; auto.
  destruct (within_spec _ _ _ W (in_meet _ _ _ M (T _ _ U))) as (L & _ & G). specialize (L eq_refl).
  specialize (G eq_refl).
  cbn [eval]. replace (p name) with (p name - eval p (subject fact)) by lra. auto using minus_has, variable_has.
Qed.
(* A variable, as its lower bound, which it cannot exceed. *)
Definition pinned name (low : consequence) (why : reason) : replacement :=
  from_two replaces _ (pinned_replaces name) low why.

Fixpoint first_image (images : list (term -> Q -> option term)) atom k := match images with
  | [] => None | image :: rest => match image atom k with None => first_image rest atom k | found => found end end.
Lemma replacing_preserves h p images : Forall (replaces p) images ->
  preserves p (fun u => cancelled h (if images then u else rewritten (first_image images) u)).
Proof.
  intros F u r U. apply cancelled_has. enough (has p (rewritten (first_image images) u) r) by now destruct images.
  apply rewritten_has; auto. intros atom k v s. induction F as [|image rest H]; cbn; [easy|].
  destruct (image atom k) eqn:E; auto. intros [= <-]. now apply H.
Qed.
(* Make the replacements, and cancel if there is a hint. *)
Definition replacing (l : list replacement) h : identity := from_one preserves _ (replacing_preserves h) (all l).

Lemma changed_holds p fact change : holds p fact -> preserves p change ->
  holds p (Fact (change (subject fact)) (says fact)).
Proof. intros [U%own_value M] C. destruct (C _ _ U) as [D E]. split; cbn; now rewrite ?E. Qed.
Definition changed (c : consequence) (change : identity) : consequence := from_two holds _ changed_holds c change.

(** * Whole numbers *)

Lemma tightened_holds u p g signs_of : Forall (holds p) g -> tells p signs_of ->
  let is_shown := is_whole_valued g u && within (signs_of (plus u (number 1))) POSITIVE in
  holds p (Fact (if is_shown then u else Num 0) Nonnegative).
Proof.
  intros G T. cbv zeta. destruct (_ && _) eqn:E; [apply andb_prop in E as [W S] | split; cbn; easy || lra].
  destruct (whole_valued W G) as [D [z Z]]. split; auto. cbn in D, Z |- *.
  pose proof (within_sound _ _ _ S (T _ _ (plus_has (conj D Z) (number_has 1)))) as P%(said_meets Positive); [|easy].
  cbn in P. rewrite RMicromega.Q2R_1, <- plus_IZR in P. apply lt_IZR in P. rewrite Z. apply IZR_le. lia.
Qed.
(* A whole number that exceeds −1 is not negative. *)
Definition tightened u (wholes : list consequence) (why : reason) : consequence :=
  from_two holds _ (tightened_holds u) (all wholes) why.

Lemma denied_holds p fact signs_of : holds p fact -> tells p signs_of ->
  (fun _ absurd => absurd = false) p (within (meet (signs_said (says fact)) (signs_of (subject fact))) NO_SIGN).
Proof.
  intros [U%own_value M%in_said] T. apply not_true_is_false. intros W.
  pose proof (within_sound _ _ _ W (in_meet _ _ _ M (T _ _ U))) as S%sign_in_allows. now destruct sign.
Qed.
Definition denied (c : consequence) (why : reason) := from_two (fun _ absurd => absurd = false) _ denied_holds c why.
End By.

(** * The rules *)

Definition settling_subgoals (drawn : list By.consequence) g :=
  let facts := By.all drawn in if included (By.premises facts) g then Some [By.content facts ++ g] else None.
Lemma settling_sound drawn g l : settling_subgoals drawn g = Some l -> Forall refuted l -> refuted g.
Proof.
  unfold settling_subgoals. destruct included eqn:E; [intros [= <-] R%Forall_inv p G | easy].
  apply (R p), Forall_app. split; auto. apply (By.justified (By.all drawn)). eauto using included_sound.
Qed.
(* Add consequences to the goal. *)
Definition settling drawn := Build_rule _ (settling_sound drawn).

Definition contradicting_subgoals c why g : option (list goal) :=
  let absurd := By.denied c why in if By.content absurd && included (By.premises absurd) g then Some [] else None.
Lemma contradicting_sound c why g l : contradicting_subgoals c why g = Some l -> Forall refuted l -> refuted g.
Proof.
  unfold contradicting_subgoals. destruct (_ && _) eqn:E; [apply andb_prop in E as [A I] | easy]. intros _ _ p G.
  rewrite (By.justified (By.denied c why) p) in A; [easy | eauto using included_sound].
Qed.
(* A consequence of the goal cannot hold, for this reason. *)
Definition contradicting c why := Build_rule _ (contradicting_sound c why).

(* The numbers of the steps that fail, counted from 0. Each is judged as if those before it had succeeded. *)
Fixpoint stated steps := match steps with Begin => [] | Step earlier g _ => g :: stated earlier end.
Fixpoint failed_steps steps : list nat := match steps with
  | Begin => []
  | Step earlier g r => let done := stated earlier in failed_steps earlier ++
    if match subgoals r g with Some l => forallb (closed done) l | None => false end then [] else [length done] end.
