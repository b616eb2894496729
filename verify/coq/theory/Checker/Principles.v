(* The rules of a derivation that need a fact to hold at other samples, steps or values of a variable too. *)
From Coq Require Import Classical.
From GdVerify Require Export Laws.
From GdVerify Require Import Vectors.
Import Notations.

Definition sequent : Type := list tree * list tree.
Definition met {P : Problem} s (c : sequent) := Forall (true_in s) (fst c) -> Forall (true_in s) (snd c).
Definition differs_in names (s s' : scope) := forall x, existsb (same_name x) names = false -> s' x = s x.

(* The result is met wherever each case is met for all values of the names. *)
Definition principle names cases result := forall (P : Problem) s, admissible s ->
  (forall s', admissible s' -> differs_in names s s' -> Forall (met s') cases) -> met s result.

Lemma varied {P : Problem} {x s cases} : admissible s ->
  (forall s', admissible s' -> differs_in [x] s s' -> Forall (met s') cases) ->
  forall v, fits x v -> Forall (met (assigned s x v)) cases.
Proof.
  intros A H v F. apply H; [now apply assigned_fits|]. intros z. unfold assigned. cbn. now destruct same_name.
Qed.

Local Ltac use case := let H := fresh in
  eassert (H : Forall _ _); [apply case; cbn [fst]; conclusions | apply Forall_inv in H; try exact H].

(** * Cases *)

Fixpoint sides c := match c with
  | Unary Not c => sides c | Binary (And | Or) u v => sides u ++ sides v | Binary _ u v => needs u ++ needs v
  | Let _ _ _ => [Leaf Bottom] | _ => [] end.

Lemma decided {P : Problem} s c : Forall (true_in s) (sides c) -> true_in s (known true c) \/ true_in s (known false c).
Proof.
  induction c as [| |[] ? IH|head u IHu v IHv| | |]; intros H; try exact (classic _);
    [now apply or_comm, IH | | now premises H].
  assert (relation : forall c, Forall (true_in s) (needs u ++ needs v) ->
    true_in s (after (needs u ++ needs v) c) \/ true_in s (after (needs u ++ needs v) (Unary Not c))).
  { intros c N. destruct (classic (true_in s c)); [left | right]; now apply after_true. }
  destruct head; try exact (relation _ H); apply Forall_app in H as [U%IHu V%IHv]; clear - U V; revert U V;
    unfold true_in; cbn [known meaning of_binary truth_of truth_value]; tauto.
Qed.

Lemma cases_principle c goal : principle [] [([known true c], [goal]); ([known false c], [goal])] (sides c, [goal]).
Proof.
  intros P s A H [C|C]%decided; specialize (H s A (fun _ _ => eq_refl)); premises H; [apply given | apply given0];
    now conclusions.
Qed.

(** * Samples and neurons *)

Lemma every_principle range c : principle [index_in range] [([], [c])] ([], [over Every range c]).
Proof.
  intros P s A H _. conclusions. intros i I.
  assert (F : fits (index_in range) (index_value i)) by (destruct range; now exists i).
  apply (varied A H), Forall_inv in F. now use F.
Qed.

(** * Steps *)

Definition next := Let Now (Unary Next (Name Now)).

Section Steps.
Context {P : Problem} (s : scope).
Definition at_step t := assigned s Now (index_value t).

Lemma step_again t t' : assigned (at_step t) Now (index_value t') = at_step t'.
Proof. apply assigned_twice. Qed.
Lemma next_meaning t u : meaning (at_step t) (next u) = meaning (at_step (S t)) u.
Proof. now rewrite <- (step_again t (S t)). Qed.
Lemma so_far_meaning t head u : meaning (at_step t) (so_far head u) = of_binder head t (fun k => meaning (at_step k) u).
Proof.
  apply (f_equal (of_binder head t)), FunctionalExtensionality.functional_extensionality.
  intros k. now rewrite step_again.
Qed.
End Steps.

Lemma induction_principle c during : principle [Now]
  [([], [Let Now (Leaf (Index 0)) c]); ([so_far Every during; during; c], [next c])] ([so_far Every during], [c]).
Proof.
  intros P s A H always%Forall_inv. conclusions. rewrite <- (at_now s A) in always |- *. revert always.
  generalize (index_of (s Now)). intros t. fold (at_step s t). unfold true_in. rewrite so_far_meaning.
  pose proof (fun t => varied A H _ (ex_intro _ t eq_refl) : Forall (met (at_step s t)) _) as cases. induction t.
  - intros _. specialize (cases O). premises cases. rewrite <- (step_again s O O). now use given.
  - intros [before now]%every_S. specialize (cases t). premises cases. rewrite <- next_meaning.
    use given0; [|exact now | exact (IHt before)]. unfold true_in. now rewrite so_far_meaning.
Qed.

(* The first step that meets a condition is the present one when it comes, and stays the same from then on. So it is
   cut out of the statement, and the last two cases ask only that it fits back. In the base it stays in a condition. *)
Lemma since_principle c since (onset := so_far First since) (reached := so_far Reached since)
  (base := rewritten (fun u =>
     match u with Binary And (Bind Reached _ _ _) (Let _ _ _) => Some u | _ => to_hole onset u end) c)
  (step := rewritten (to_hole onset) c) : principle [Now]
  [([since; so_far Every (Unary Not since); reached], [Let hole (Name Now) base]);
   ([reached; next reached; c], [Let hole onset (next step)]);
   ([Let hole onset base], [c]); ([Let hole onset step], [c])] ([reached], [c]).
Proof.
  clearbody base step. intros P s A H R%Forall_inv. conclusions. rewrite <- (at_now s A) in R |- *. revert R.
  generalize (index_of (s Now)). intros t. fold (at_step s t). set (Q t := true_in (at_step s t) since).
  assert (is_reached : forall t, true_in (at_step s t) reached = Definitions.reached t Q)
    by (intros; unfold true_in, reached; now rewrite so_far_meaning).
  assert (with_onset : forall t u, true_in (at_step s t) (Let hole onset u) =
    true_in (assigned (at_step s t) hole (index_value (first t Q))) u)
    by (intros; unfold true_in, onset; cbn [meaning]; now rewrite so_far_meaning).
  pose proof (fun t => varied A H _ (ex_intro _ t eq_refl) : Forall (met (at_step s t)) _) as cases.
  rewrite is_reached. revert t. apply since_ind.
  - intros t now before. specialize (cases t). premises cases. use given1. rewrite with_onset, first_now by trivial.
    use given; trivial; [unfold true_in; now rewrite so_far_meaning | rewrite is_reached; now apply reached_now].
  - intros t R C. pose proof (cases (S t)) as later. specialize (cases t). premises cases. premises later. use given6.
    rewrite with_onset, first_stays by trivial. assert (N : true_in (at_step s t) (Let hole onset (next step))).
    { use given0; trivial; [now rewrite is_reached|]. unfold true_in. rewrite next_meaning.
      fold (true_in (at_step s (S t)) reached). rewrite is_reached. apply reached_S. now left. }
    rewrite with_onset in N. unfold true_in in *. cbn [meaning next] in N. erewrite meaning_depends; [exact N|].
    intros z _. unfold at_step, assigned. destruct (same_name_spec z Now) as [->|]; reflexivity.
Qed.

(** * Derivatives *)

(* A quantity as a function of one variable, its slope, and what must be true for that to be its slope. *)
Record curve := Curve { height : tree; slope : tree; nonzeros : list tree }.

Definition curve_plus c c' := Curve (height c + height c') (slope c + slope c') (nonzeros c ++ nonzeros c').
Definition curve_times c c' :=
  Curve (height c * height c') (slope c * height c' + height c * slope c') (nonzeros c ++ nonzeros c').
Definition curve_power k c :=
  Curve (height c ^ S k) (numeral (Z.of_nat (S k)) * height c ^ k * slope c) (nonzeros c).
Definition curve_inverse c :=
  let u := (#1 / height c)%tree in Curve u (- slope c * (u * u)) (Needs.nonzero (height c) :: nonzeros c).

(* The argument of f or φ is taken for the line through its values at 0 and 1, and any other part for its value at 0.
   So this is always a curve, and it is the quantity's if the normal form says so. *)
Fixpoint curve_of z u :=
  let at_ r := Let z (numeral r) in
  if negb (depends z u) then Curve (at_ 0%Z u) #0 [] else
  match u with
  | Binary Plus u v => curve_plus (curve_of z u) (curve_of z v)
  | Binary Times u v => curve_times (curve_of z u) (curve_of z v)
  | Binary Raised u (Leaf (Number (Qmake (Zpos k) 1))) => curve_power (pred (Pos.to_nat k)) (curve_of z u)
  | Binary Raised u (Leaf (Number (Qmake (Zneg k) 1))) =>
    curve_power (pred (Pos.to_nat k)) (curve_inverse (curve_of z u))
  | Binary Output i w =>
    let v := difference (at_ 1%Z w) (at_ 0%Z w) in
    let w := Binary WeightsPlus (at_ 0%Z w) (Binary WeightsTimes (Name z) v) in
    Curve (Binary Output (at_ 0%Z i) w) (Binary Inner (Binary OutputGradient (at_ 0%Z i) w) v) []
  | Unary Phi u =>
    let v := (at_ 1%Z u - at_ 0%Z u)%tree in let u := (at_ 0%Z u + Name z * v)%tree in
    Curve (Unary Phi u) (Unary DPhi u * v) []
  | _ => Curve (Name z) #1 [] end.

Lemma on_line {low high g g'} p q : has_slope g g' ->
  slope_on low high (fun r => g (p + r * q)) (fun r => g' (p + r * q) * q).
Proof.
  intros [C D]. destruct (Req_dec q 0) as [->|N].
  { apply (on_same _ _ (on_const (g p))); intros; [f_equal|]; ring. }
  assert (line : forall r, derivable_pt_lim (fun r => p + r * q) r q).
  { intros r e E. exists (mkposreal e E). intros h ? _. replace (_ - q) with 0 by now field. now rewrite Rabs_R0. }
  split; [intros r _; apply (continuity_pt_comp _ g); [apply derivable_continuous_pt; exists q; apply line | apply C]|].
  destruct (D (p + Rmin (low * q) (high * q)) (p + Rmax (low * q) (high * q))) as (kinks & K).
  exists (map (fun k => (k - p) / q) kinks). intros r I M. apply (derivable_pt_lim_comp _ g _ _ _ (line r)), K.
  - clear - I N. unfold Rmin, Rmax. destruct Rle_dec, (Rdichotomy _ _ N); nra.
  - contradict M. apply in_map_iff. eexists. split; [|exact M]. now field.
Qed.

Section Curves.
Context {P : Problem} (s : scope) (z : name) (low high : R).
Let along u r := real_of (meaning (assigned s z (real_value r)) u).
Let is_curve c := (forall r, low <= r <= high -> Forall (true_in (assigned s z (real_value r))) (nonzeros c)) ->
  slope_on low high (along (height c)) (along (slope c)).

Local Ltac parts H := intros r I; specialize (H r I); cbn [nonzeros curve_plus curve_times curve_inverse] in H;
  rewrite ?Forall_app, ?Forall_cons_iff in H; apply H.
Local Ltac pointwise :=
  intros r; unfold along; cbn -[pow Z.of_nat INR]; rewrite ?assigned_twice, ?assigned_here; try reflexivity.

Lemma power_curve k c : is_curve c -> is_curve (curve_power k c).
Proof.
  intros C H. specialize (C H). clear H.
  enough (E : slope_on low high (fun r => along (height c) r ^ S k)
    (fun r => INR (S k) * along (height c) r ^ k * along (slope c) r)) by now rewrite INR_IZR_INZ in E.
  induction k; [apply (on_same _ _ C) | apply (on_same _ _ (on_mul C IHk))]; intros r; rewrite ?S_INR; cbn; ring.
Qed.

Lemma curve_of_sound u : is_curve (curve_of z u).
Proof.
  assert (constant : forall u, is_curve (Curve (Let z #0 u) #0 [])).
  { intros v _. eapply on_same; [apply on_const | pointwise..]. }
  assert (variable : is_curve (Curve (Name z) #1 [])) by (intros _; apply (on_same _ _ on_id); pointwise).
  induction u as [| |head u _|head u IHu v IHv| | |]; cbn [curve_of]; (destruct negb; [apply constant|]); trivial;
    destruct head; trivial.
  - intros _. eapply on_same; [eapply on_line, phi_slope | pointwise..].
  - intros H. refine (on_add (IHu _) (IHv _)); parts H.
  - intros H. refine (on_mul (IHu _) (IHv _)); parts H.
  - destruct v as [|[[[] []]| | | | | | | | | | | |]| | | | |]; trivial; apply power_curve; trivial.
    intros H. unshelve eapply (on_same _ _ (on_inv (IHu _) _)); [parts H | parts H | pointwise..];
      unfold Rdiv; now rewrite Rmult_1_l.
  - intros _. eapply on_same; [eapply on_everywhere, f_slope | pointwise..].
Qed.
End Curves.

Lemma falls_principle u x low high (z := Named x) (c := curve_of z u) : principle [z]
  [([low <= Name z; Name z <= high], (slope c <= #0) :: nonzeros c)]%tree
  ([provided (negb (depends z low || depends z high)); low <= high],
   [Let z (high + #0) (height c) <= Let z (low + #0) (height c)])%tree.
Proof.
  intros P s A H G. cbn [fst snd] in *. premises G. conclusions.
  apply provided_true, negb_true_iff, orb_false_elim in given as [L U].
  pose proof (fun r => Forall_inv (varied A H (real_value r) I)) as between.
  assert (ends : forall r, real_of (meaning s low) <= r <= real_of (meaning s high) ->
    Forall (true_in (assigned s z (real_value r))) [low <= Name z; Name z <= high]%tree).
  { intros r []. conclusions; unfold true_in; cbn [meaning]; now rewrite assigned_here, meaning_without. }
  unfold true_in. cbn -[c]. rewrite !Rplus_0_r.
  apply (slope_falls (curve_of_sound s z _ _ u (fun r I => Forall_inv_tail (between r (ends r I)))) given0).
  exact (fun r I => Forall_inv (between r (ends r I))).
Qed.

(** * Assumptions *)

Definition quantified := [Start; Now; Sample; any_weights; any_real; other_real].

Local Ltac take fixed H :=
  let E := fresh in pose proof H as E; cbn [nth says meaning] in E; rewrite ?fixed in E; exact E.

Lemma establish_principle which c : principle quantified [([], says which c)]
  ([provided (negb (existsb (fun x => depends x c) quantified))], [Unary (Assumed which) c]).
Proof.
  intros P s A H G%Forall_inv%provided_true%negb_true_iff. conclusions.
  set (place w i u r r' := assigned (assigned (assigned (assigned (assigned (assigned s
    Start (weights_value w)) Now (index_value 0)) Sample (index_value i))
    any_weights (weights_value u)) any_real (real_value r)) other_real (real_value r')).
  assert (fixed : forall w i u r r', meaning (place w i u r r') c = meaning s c).
  { intros. repeat (apply orb_false_elim in G as [? G]). unfold place. now rewrite !meaning_without. }
  assert (said : forall w i u r r', (i < n)%nat -> Forall (true_in (place w i u r r')) (says which c)).
  { intros w i u r r' I. refine (Forall_inv (H _ _ _) (Forall_nil _)).
    - repeat apply assigned_fits; cbn; eauto.
    - intros z E. unfold place, assigned. repeat (apply orb_false_elim in E as [-> E]). reflexivity. }
  assert (part : forall k w i u r r', (i < n)%nat -> true_in (place w i u r r') (nth k (says which c) (Leaf Top))).
  { intros. destruct (nth_in_or_default k (says which c) (Leaf Top)) as [| ->]; [|exact I].
    eapply Forall_forall; [apply said|]; eassumption. }
  clear H said G. unfold true_in in *.
  pose proof (fun k r r' => part k origin O origin r r' n_positive) as reals.
  pose proof (fun k i => part k origin i origin 0 0) as samples.
  destruct which; [exact (reals O 0 0) | intros w i I | intros w u i I | intros w i I | split..].
  - take fixed (part O w i origin 0 0 I). - take fixed (part O w i u 0 0 I). - take fixed (part O w i origin 0 0 I).
  - exact (reals O 0 0). - exact (samples 1%nat).
  - exact (reals O 0 0). - intros r. take fixed (reals 1%nat r 0).
  - exact (reals O 0 0). - intros r. split; [take fixed (reals 1%nat r 0) | exact (reals 2%nat r 0)].
  - exact (reals O 0 0). - intros r r'. take fixed (reals 1%nat r r').
  - exact (reals O 0 0). - intros r. take fixed (reals 1%nat r 0).
  - exact (samples O). - split; [exact (reals 1%nat 0 0) | intros i I; take fixed (samples 2%nat i I)].
  - exact (reals O 0 0). - exact (fun r => reals 1%nat r 0).
  - exact (reals O 0 0).
  - split; [exact (samples 1%nat)|]. repeat split; [take fixed (reals 2%nat 0 0) | take fixed (reals 3%nat 0 0) |
      take fixed (reals 4%nat 0 0) | take fixed (reals 5%nat 0 0)].
Qed.
