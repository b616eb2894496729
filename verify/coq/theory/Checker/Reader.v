(* From formulas in real variables to goals, as in the prover's statement.py.

   A branch here has all the facts that the prover's has, and maybe more. So it is closed if the prover's is. *)
From GdVerify Require Export Needs Factors.

(** * Branches *)

(* Of each refuted goal a branch keeps the part from the first fact that it lacks, so a new fact meets only that one. *)
Record branch := Branch { facts : goal; lacking : list goal }.
Fixpoint lacked (g part : goal) :=
  match part with fact :: rest => if among fact g then lacked g rest else part | [] => [] end.
Definition with_fact new b := let g := new :: facts b in
  let kept part := match part with fact :: rest => if among fact [new] then lacked g rest else part | [] => [] end in
  Branch g (map kept (lacking b)).
Definition is_closed b := existsb (fun part : goal => match part with [] => true | _ => false end) (lacking b).
Definition is_absurd fact := match rational (subject fact), says fact with
  | Some q, Positive => negb (is_positive q) | Some q, Nonnegative => is_negative q | _, _ => false end.

(* A reading that forks. It succeeds if what comes after it succeeds in each branch that is not closed. *)
Definition forking A := branch -> (branch -> A -> bool) -> bool.
Definition just {A} (a : A) : forking A := fun b next => next b a.
Definition stuck {A} : forking A := fun _ _ => false.
Definition chained {A B} (m : forking A) (k : A -> forking B) : forking B := fun b next => m b (fun b a => k a b next).
Local Notation "a <- m ;; k" := (chained m (fun a => k)) (at level 61, m at next level, right associativity).
Definition assuming {A} fact (m : forking A) : forking A :=
  fun b next => if is_absurd fact then true else let b := with_fact fact b in if is_closed b then true else m b next.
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
Variables (roundings : list rounding) (wholes : goal) (named : positive -> option term).

Definition rounded (up : bool) u : forking term :=
  if is_whole_valued wholes u then just u else
  match variable_for roundings up u with
  | Some k => let distance := if up then minus (variable k) u else minus u (variable k) in
    assuming (Fact distance Nonnegative) (assuming (Fact (minus (integer 1) distance) Positive) (just (variable k)))
  | None => stuck end.

Definition angle u v := yes <- fork_nonnegative (plus (integer 1) u) ;;
  if yes then provided (fork_nonnegative (minus (integer 1) u)) v else just None.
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
  if is_whole_valued wholes k then
    half <- rounded false (halved k) ;; odd <- fork_positive (minus k (times half (integer 2))) ;;
    sure (if odd then negated size else size)
  else let turn := times (opened Pi) k in provided (denied (fork_nonzero (call Sin turn))) (times (call Cos turn) size).
Definition any_power u k :=
  yes <- fork_positive u ;; if yes then sure (call Exp (times k (call Log u))) else
  nought <- fork_nonnegative u ;; if negb nought then power_of_negative u k else
  vanishes <- fork_positive k ;; if vanishes then sure (integer 0) else provided (fork_nonnegative k) (integer 1).
Definition power_of u k := match rational k with
  | Some q => if is_too_long u q then any_power u k else provided (has_power u q) (raised u q)
  | None => any_power u k end.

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
  | AtMost => fork_nonnegative (minus v u) | Below => fork_positive (minus v u)
  | _ => denied (fork_nonzero (minus u v)) end.

(* A decisive part outweighs one that has no value. *)
Definition joined decisive (first second : forking (option bool)) :=
  a <- first ;; match a with
  | Some truth => if eqb truth decisive then just a else second
  | None => b <- second ;; just match b with Some truth => if eqb truth decisive then b else None | _ => None end end.

(* The second operand is read even if the first has no value: the prover may have read them the other way round. *)
Definition operating head u (first second : forking (option term)) := a <- with_new_facts first ;; b <- second ;;
  match a, b with (Some a, new), Some b => combined head u new a b | _, _ => just None end.
Definition relating head (first second : forking (option term)) := a <- first ;; b <- second ;;
  match a, b with Some a, Some b => yes <- compared head a b ;; just (Some yes) | _, _ => just None end.

Fixpoint value_of u : forking (option term) := match u with
  | Name (Named name) => match named name with Some v => sure v | None => stuck end
  | Leaf (Number q) => sure (number q) | Leaf HalfTurn => sure (opened Pi)
  | Unary (Of g) u => a <- value_of u ;; match a with Some a => called g a | None => just None end
  | Binary ((Plus | Times | Raised | Min | Max) as head) u v => operating head u (value_of u) (value_of v)
  | Cases test yes no => a <- truth_value_of test ;;
    match a with Some true => value_of yes | Some false => value_of no | None => just None end
  | _ => stuck end
with truth_value_of c : forking (option bool) := match c with
  | Leaf Top => just (Some true) | Leaf Bottom => just (Some false)
  | Unary Not c => a <- truth_value_of c ;; just (option_map negb a)
  | Binary And u v => joined false (truth_value_of u) (truth_value_of v)
  | Binary Or u v => joined true (truth_value_of u) (truth_value_of v)
  | Binary ((AtMost | Below | Equal) as head) u v => relating head (value_of u) (value_of v)
  | _ => stuck end.

Definition is_met c := a <- truth_value_of (Needs.within c) ;; just (match a with Some true => true | _ => false end).
Fixpoint are_met conditions :=
  match conditions with [] => just true | c :: rest => yes <- is_met c ;; if yes then are_met rest else just false end.
Definition shown conditions b := forallb (fun c => is_met c b (fun _ yes => yes)) conditions.
End Reading.

(** * Statements and points *)

Definition from_start {A} wholes steps (m : forking A) := assuming_all wholes m (Branch [] (refuted_by steps)).
Definition all_whole := map (fun name => Fact (variable name) Whole).

Definition said_whole premise := match premise with
  | Binary Equal (Unary (Of Floor) (Name (Named a))) (Name (Named b)) => if Pos.eqb a b then [a] else []
  | _ => [] end.

Definition reads roundings premises conclusions steps :=
  let wholes := all_whole (names_of roundings ++ flat_map said_whole premises) in
  let named name := if is_in name (names_of roundings) then None else Some (variable name) in
  from_start wholes steps (are_met roundings wholes named premises)
    (fun b met => if met then shown roundings wholes named conclusions b else true).

(* The terms of the constants that are given to some variables. *)
Fixpoint located (values : list (positive * tree)) : forking (positive -> option term) := match values with
  | [] => just (fun _ => None)
  | (name, u) :: rest => a <- value_of [] [] (fun _ => None) u ;; named <- located rest ;;
    just (fun other => if Pos.eqb other name then a else named other) end.

Definition meets_at roundings values conditions steps := let wholes := all_whole (names_of roundings) in
  from_start wholes steps (located values) (fun b named => shown roundings wholes named conditions b).

Definition satisfiable conditions := forall P : Problem, exists s, admissible s /\ Forall (true_in s) conditions.

(** * Whole numbers and powers *)

Definition round (up : bool) r := if up then ceil r else floor r.
Lemma floor_range r : floor r <= r < floor r + 1.
Proof. unfold floor. destruct (base_Int_part r). lra. Qed.
Lemma round_whole up r : whole (round up r).
Proof. destruct up; eexists; [symmetry; apply opp_IZR | reflexivity]. Qed.
Lemma whole_near r s : whole r -> whole s -> r <= s < r + 1 -> r = s.
Proof. intros [k ->] [l ->] [L%le_IZR U]. rewrite <- plus_IZR in U. apply lt_IZR in U. f_equal. lia. Qed.
Lemma floor_fixed r : floor r = r <-> whole r.
Proof. pose proof (round_whole false r). split; [now intros <- | auto using whole_near, floor_range]. Qed.
Lemma round_fixed up r : whole r -> round up r = r.
Proof.
  destruct up; [|apply floor_fixed]. intros [k ->]. unfold round, ceil.
  rewrite (proj2 (floor_fixed _)); [ring | exists (- k)%Z; now rewrite opp_IZR].
Qed.
Lemma whole_turns k : sin (PI * k) = 0 <-> whole k.
Proof.
  split; [intros [l E]%sin_eq_0_0 | intros [l ->]; apply sin_eq_0_1]; exists l; [|ring].
  apply (Rmult_eq_reg_l PI); [lra | exact PI_neq0].
Qed.
Lemma parity k : whole k -> cos (PI * k) = if Rlt_dec 0 (k - floor (k / 2) * 2) then -1 else 1.
Proof.
  intros [l ->]. pose proof (floor_range (IZR l / 2)) as R. unfold floor in *. remember (Int_part _) as h eqn:E.
  clear E. assert (-1 < l - 2 * h < 2)%Z by (split; apply lt_IZR; rewrite minus_IZR, mult_IZR; lra).
  assert (l = 0 + 2 * h \/ l = 1 + 2 * h)%Z as [-> | ->] by lia;
    rewrite cos_whole, Z.even_add_mul_2, plus_IZR, mult_IZR; destruct Rlt_dec; (reflexivity || lra).
Qed.

Lemma negative_power r k : r < 0 -> whole k -> power r k = cos (PI * k) * exp (k * ln (- r)).
Proof.
  intros N W%floor_fixed. unfold power. rewrite Powers.If_no by lra. destruct (Req_dec k 0) as [->|].
  - rewrite Powers.If_yes, Rmult_0_r, Rmult_0_l, cos_0, exp_0; lra.
  - now rewrite Powers.If_no, Powers.If_yes.
Qed.

Lemma rational_domain r k : power_domain r (Q2R k) <->
  match Qred k with Zneg _ # 1 => r <> 0 | _ # 1 => True | Zneg _ # _ => 0 < r | _ => 0 <= r end.
Proof.
  assert (W : whole (Q2R k) <-> Qden (Qred k) = 1%positive).
  { split.
    - intros [z E]. rewrite <- Q2R_integer in E. apply eqR_Qeq, Qred_complete in E as ->.
      pose proof (Z.ggcd_gcd z 1) as G. pose proof (Z.ggcd_correct_divisors z 1) as D. rewrite Z.gcd_1_r in G.
      unfold Qred. destruct Z.ggcd as [g [a b]]. cbn in G |- *. subst g. now replace b with 1%Z by lia.
    - rewrite <- (Qeq_eqR _ _ (Qred_correct k)). destruct (Qred k) as [z]. cbn. intros ->.
      exists z. apply Q2R_integer. }
  assert (S : 0 <= Q2R k <-> (0 <= Qnum (Qred k))%Z).
  { rewrite <- (Qeq_eqR _ _ (Qred_correct k)), <- (Q2R_integer 0), <- (Z.mul_1_r (Qnum _)).
    split; [apply Rle_Qle | apply (Qle_Rle 0)]. }
  unfold power_domain. rewrite W, S. clear W S. destruct (Qred k) as [[] []]; cbn [Qnum Qden]; split;
    try (split; intros; (easy || lra)); intros [Z N]; try exact I;
    destruct (Rtotal_order r 0) as [L|[E|]]; try lra; (discriminate (N L) || now elim (Z E)).
Qed.

(** * The branch in which a point lies *)

Local Opaque number variable opened plus minus times negated raised call rational.

Section Point.
Variable p : point.
Definition inside b := Forall (holds p) (facts b) /\ Forall (fun part => ~ Forall (holds p) part) (lacking b).
Definition yields {A} (m : forking A) (Q : A -> Prop) :=
  forall b next, m b next = true -> inside b -> exists c a, inside c /\ Q a /\ next c a = true.

Lemma just_yields {A} (Q : A -> Prop) a : Q a -> yields (just a) Q.
Proof. intros ? b next ? ?. now exists b, a. Qed.
Lemma stuck_yields {A} (Q : A -> Prop) : yields stuck Q. Proof. discriminate. Qed.
Lemma chained_yields {A B} {m : forking A} {k : A -> forking B} {Q R} :
  yields m Q -> (forall a, Q a -> yields (k a) R) -> yields (chained m k) R.
Proof. intros M K b next E I. destruct (M _ _ E I) as (c & a & J & H & F). exact (K a H _ _ F J). Qed.
Lemma yields_weakened {A} {m : forking A} {Q R : A -> Prop} : yields m Q -> (forall a, Q a -> R a) -> yields m R.
Proof. intros M K b next E I. destruct (M _ _ E I) as (c & a & J & H & F). exists c, a. auto. Qed.
Lemma new_facts_yields {A} {m : forking A} {Q} :
  yields m Q -> yields (with_new_facts m) (fun found => Q (fst found) /\ Forall (holds p) (snd found)).
Proof.
  intros M b next E I. destruct (M _ _ E I) as (c & a & J & H & F).
  eexists c, _. repeat apply conj; [apply J..| | |exact F]; auto.
  destruct J as [J _]. erewrite <- firstn_skipn in J. apply Forall_app in J. apply J.
Qed.

Lemma with_fact_inside new b : holds p new -> inside b -> inside (with_fact new b).
Proof.
  intros H [F L]. assert (G : Forall (holds p) (new :: facts b)) by auto. split; [exact G|].
  apply Forall_map. revert L. apply Forall_impl. intros [|fact rest] N; [exact N|].
  destruct among eqn:E; [|exact N]. intros K. apply N. constructor; [eauto using among_sound|].
  clear N E. induction rest as [|other rest IH]; [constructor|]. cbn [lacked] in K.
  destruct among eqn:E; [eauto using among_sound | exact K].
Qed.
Lemma not_absurd u relation r : has p u r -> meets relation r -> is_absurd (Fact u relation) = false.
Proof.
  intros H. unfold is_absurd. cbn [subject says]. destruct (rational u) as [q|] eqn:E; [|easy].
  rewrite (rational_has E H). destruct relation; cbn; [now destruct (is_positive_spec q) | | easy].
  destruct (is_negative_spec q); [lra | easy].
Qed.
Lemma assuming_yields {A} u relation r (m : forking A) Q :
  has p u r -> meets relation r -> yields m Q -> yields (assuming (Fact u relation) m) Q.
Proof.
  intros U H M b next E I. unfold assuming in E. rewrite (not_absurd _ _ _ U H) in E. destruct U as [D <-].
  apply (with_fact_inside (Fact u relation)) in I; [|now split].
  destruct is_closed eqn:C; [|exact (M _ _ E I)]. apply existsb_exists in C as ([] & C & ?); [|discriminate].
  destruct I as [_ L]. rewrite Forall_forall in L. now elim (L _ C).
Qed.
Lemma assuming_all_yields {A} g (m : forking A) Q : Forall (holds p) g -> yields m Q -> yields (assuming_all g m) Q.
Proof.
  induction 1 as [|[u] ? [D H]]; [easy|]. intros M. apply (assuming_yields u _ _ _ _ (conj D eq_refl) H). auto.
Qed.

Definition decides (test : forking bool) (C : Prop) := yields test (fun yes => if yes then C else ~ C).
Lemma decides_iff {test C D} : decides test C -> (C <-> D) -> decides test D.
Proof. intros T E. apply (yields_weakened T). intros []; now rewrite E. Qed.
Lemma denied_decides {test C} D : decides test C -> (C -> ~ D) -> (~ C -> D) -> decides (denied test) D.
Proof. intros T Y N. apply (chained_yields T). intros [] H; apply just_yields; cbn; auto. Qed.
Lemma positive_decides {u r} : has p u r -> decides (fork_positive u) (0 < r).
Proof.
  intros H b next E. unfold fork_positive in E. destruct (assuming _ (just true)) eqn:F; [|discriminate].
  destruct (Rlt_dec 0 r); [revert F | revert E]; eapply assuming_yields; eauto using negated_has; cbn; try lra;
    now apply just_yields.
Qed.
Lemma nonnegative_decides {u r} : has p u r -> decides (fork_nonnegative u) (0 <= r).
Proof. intros H. apply (denied_decides _ (positive_decides (negated_has H))); lra. Qed.
Lemma nonzero_decides {u r} : has p u r -> decides (fork_nonzero u) (r <> 0).
Proof.
  intros H. apply (chained_yields (positive_decides H)). intros [] S; [apply just_yields; lra|].
  apply (decides_iff (positive_decides (negated_has H))). lra.
Qed.

(* The reading has a term just if the condition holds, and then its value is r. *)
Definition gives (m : forking (option term)) (C : Prop) r :=
  yields m (fun found => match found with Some u => C /\ has p u r | None => ~ C end).
Lemma gives_iff {m C D r} : gives m C r -> (C <-> D) -> gives m D r.
Proof. intros M E. apply (yields_weakened M). intros []; now rewrite E. Qed.
Lemma sure_gives u (C : Prop) r : has p u r -> C -> gives (sure u) C r.
Proof. intros. now apply just_yields. Qed.
Lemma provided_gives {test C} u D r : decides test C -> (C <-> D) -> (C -> has p u r) -> gives (provided test u) D r.
Proof. intros T E H. apply (chained_yields T). intros [] ?; apply just_yields; rewrite <- E; auto. Qed.

Lemma has_equal {u r} s : has p u r -> r = s -> has p u s. Proof. now intros ? <-. Qed.
Lemma pi_has : has p (opened Pi) PI. Proof. now apply opened_has. Qed.
Lemma halved_has {u r} : has p u r -> has p (halved u) (r / 2).
Proof. intros H. apply (has_equal _ (times_has H (number_has _))). unfold Q2R. cbn. lra. Qed.
Lemma inverse_has {u r} : has p u r -> r <> 0 -> has p (inverse u) (/ r).
Proof.
  intros H N. rewrite <- power_inverse, <- Q2R_integer. apply (raised_has _ H), rational_domain, N.
Qed.

(* Finds the value of a term that is built from others. It leaves their conditions. *)
Ltac built := lazymatch goal with
  | |- has _ (plus _ _) _ => eapply plus_has; built     | |- has _ (minus _ _) _ => eapply minus_has; built
  | |- has _ (times _ _) _ => eapply times_has; built   | |- has _ (negated _) _ => eapply negated_has; built
  | |- has _ (halved _) _ => eapply halved_has; built   | |- has _ (inverse _) _ => eapply inverse_has; [built|]
  | |- has _ (integer _) _ => apply whole_number_has   | |- has _ (opened Pi) _ => apply pi_has
  | |- has _ (variable _) _ => apply variable_has
  | |- has _ (call ?g _) _ => eapply (call_has g); [built | try exact I]
  | _ => eassumption end.
Ltac valued := eapply has_equal; [built|]; cbn [applied domain].

Lemma positive_holds u r : has p u r -> 0 < r -> holds p (Fact u Positive).
Proof. intros [D <-]. now split. Qed.
Lemma tanh_by_exp r : 1 - / (1 + exp (r * 2)) * 2 = tanh r.
Proof.
  unfold tanh, sinh, cosh. replace (r * 2) with (r + r) by ring. rewrite exp_plus, exp_Ropp.
  pose proof (exp_pos r) as E. pose proof (Rmult_lt_0_compat _ _ E E). field. lra.
Qed.
Lemma body_has g {u r} : has p u r -> match body g u with
  | Some (positives, v) => Forall (fun e => holds p (Fact e Positive)) positives /\ has p v (function_of g r)
  | None => True end.
Proof.
  intros H. assert (A : forall z, 1 < 1 + exp z) by (intros z; pose proof (exp_pos z); lra).
  assert (B : forall z, 0 < 1 + exp z) by (intros z; apply (Rlt_trans _ _ _ Rlt_0_1), A).
  assert (0 < ln (1 + exp (- r))) by (rewrite <- ln_1; apply (ln_increasing _ _ Rlt_0_1), A).
  assert (0 < -1 + exp (exp (- r))) by (pose proof (exp_increasing _ _ (exp_pos (- r))); rewrite exp_0 in *; lra).
  destruct g; cbv beta iota zeta delta [body one_plus_exp exp_minus_one]; try exact I;
    (split; [repeat (apply Forall_cons; [eapply positive_holds; [built|]|]); try apply Forall_nil | valued]);
    cbn [applied domain function_of]; try apply Rgt_not_eq; try (apply B || assumption || exact eq_refl).
  1: apply tanh_by_exp.
  all: unfold d_iota, iota, d_psi, d_loss, sigmoid, loss, softplus, expm1, Rminus, Rdiv.
  all: rewrite ?Ropp_involutive, ?(Rplus_comm (-1)); change (-1) with (Ropp 1); ring.
Qed.

Lemma contest_gives lead beaten u v r s t value (C : Prop) : C ->
  has p lead t -> Forall (holds p) beaten -> has p u r -> has p v s ->
  (0 < t -> s = value) -> (t <= 0 -> r = value) -> gives (contest lead beaten u v) C value.
Proof.
  intros H L B U V Y N. apply (chained_yields (positive_decides L)).
  intros [] S; [|apply sure_gives; [rewrite <- N; auto; lra | easy]].
  apply assuming_all_yields; [|apply sure_gives; [now rewrite <- Y | easy]].
  apply Forall_flat_map. revert B. apply Forall_impl. intros [w []] [D M]; cbn in *; constructor; auto;
    (apply (positive_holds _ _ (plus_has L (conj D eq_refl))); lra).
Qed.

(** * Formulas *)

Variables (roundings : list rounding) (wholes : goal).
Hypothesis are_rounded : forall up u k, variable_for roundings up u = Some k -> p k = round up (eval p u).
Hypothesis are_whole : Forall (holds p) wholes.

Lemma value_is_whole {u r} : is_whole_valued wholes u = true -> has p u r -> whole r.
Proof. intros W [_ <-]. apply (whole_valued W are_whole). Qed.
Lemma rounded_yields up {u r} : has p u r -> yields (rounded roundings wholes up u) (fun k => has p k (round up r)).
Proof.
  intros H. unfold rounded. destruct is_whole_valued eqn:W.
  { apply just_yields. now rewrite (round_fixed _ _ (value_is_whole W H)). }
  destruct variable_for as [k|] eqn:E; [|apply stuck_yields]. apply are_rounded in E. rewrite (proj2 H) in E.
  pose proof (floor_range r). pose proof (floor_range (- r)).
  destruct up; do 2 (eapply assuming_yields; [built | rewrite E; unfold meets, round, ceil; lra |]);
    apply just_yields; rewrite <- E; built.
Qed.

Lemma any_power_gives {u k r e} : has p u r -> has p k e ->
  gives (any_power roundings wholes u k) (power_domain r e) (power r e).
Proof.
  intros U K. unfold power_domain. apply (chained_yields (positive_decides U)). intros [] S.
  { apply sure_gives; [valued; [easy | symmetry; now apply Powers.If_yes] | split; intros; lra]. }
  apply (chained_yields (nonnegative_decides U)). intros [] T; cbn [negb].
  { apply (chained_yields (positive_decides K)). unfold power. rewrite Powers.If_no by easy. intros [] V.
    - apply sure_gives; [rewrite !Powers.If_no by lra; built | split; intros; lra].
    - apply (provided_gives _ _ _ (nonnegative_decides K)); [|intros; rewrite Powers.If_yes by lra; built].
      split; [split; intros; lra | intros [Z _]; apply Z; lra]. }
  assert (N : r < 0) by lra. assert (E : whole e <-> (r = 0 -> 0 <= e) /\ (r < 0 -> whole e)).
  { split; [split; [lra | easy] | intros [_ W]; auto]. }
  unfold power_of_negative. destruct is_whole_valued eqn:W.
  - apply value_is_whole with (2 := K) in W. apply (chained_yields (rounded_yields false (halved_has K))).
    intros half H. eapply chained_yields; [eapply positive_decides; built|]. rewrite negative_power, parity by easy.
    intros [] O; (apply sure_gives; [valued; [lra|] | now apply E]); destruct Rlt_dec; (contradiction || ring).
  - apply (@provided_gives _ (whole e)); [|exact E | intros; rewrite negative_power by easy; valued; [lra | easy]].
    eapply denied_decides; [eapply nonzero_decides; built | |]; cbn [applied]; rewrite <- whole_turns; lra.
Qed.
Lemma power_gives {u k r e} : has p u r -> has p k e ->
  gives (power_of roundings wholes u k) (power_domain r e) (power r e).
Proof.
  intros U K. unfold power_of. destruct (rational k) as [q|] eqn:E; [destruct is_too_long|];
    try now apply any_power_gives.
  rewrite (rational_has E K). eapply provided_gives; [|reflexivity | now apply raised_has].
  eapply decides_iff; [|symmetry; apply rational_domain]. unfold has_power.
  destruct (Qred q) as [[] []];
    eauto using positive_decides, nonnegative_decides, nonzero_decides; now apply just_yields.
Qed.

Context {P : Problem} (s : scope) (named : positive -> option term).
Hypothesis are_named : forall name u, named name = Some u -> has p u (real_of (s (Named name))).
Notation real u := (real_of (meaning s u)).
Notation read := (value_of roundings wholes named).
Notation all_true := (Forall (true_in s)).

Lemma one_true c : all_true [c] <-> true_in s c.
Proof. split; [apply Forall_inv | auto]. Qed.
Lemma either_true c l : all_true (map (Binary Or c) l) <-> true_in s c \/ all_true l.
Proof.
  induction l as [|first rest IH]; cbn [map]; [split; auto|]. rewrite !Forall_cons_iff, IH.
  change (true_in s (Binary Or c first)) with (true_in s c \/ true_in s first). tauto.
Qed.
Lemma power_needs_true u k : all_true (power_needs u k) <-> power_domain (real u) (real k).
Proof.
  assert (General : all_true [Binary Or (above_zero u)
    (Binary Or (Binary And (Binary Equal u (numeral 0)) (from_zero k))
      (Binary And (Binary Below u (numeral 0)) (Binary Equal (Unary (Of Floor) k) k)))] <->
    power_domain (real u) (real k)).
  { rewrite one_true. unfold power_domain. rewrite <- floor_fixed. cbn. generalize (real u) (real k). intros r e.
    split; [intros [|[[]|[]]]; split; intros; lra|]. intros []. destruct (Rtotal_order r 0) as [|[]]; auto. }
  destruct k as [|[q| | | | | | | | | | | |]| | | | |]; try exact General. clear General.
  cbn [meaning of_leaf real_of real_value power_needs].
  rewrite rational_eq, rational_domain. destruct (Qred q) as [[] []]; (apply one_true || now split).
Qed.

Lemma called_gives g {u a} : has p a (real u) ->
  gives (called roundings wholes g a) (all_true (function_needs g u)) (function_of g (real u)).
Proof.
  intros H.
  assert (Angle : forall v t, (-1 <= real u <= 1 -> has p v t) ->
    gives (angle a v) (all_true (function_needs Arcsin u)) t).
  { intros v t V. apply @gives_iff with (C := -1 <= real u <= 1); [|cbn; now rewrite Forall_cons_iff, one_true].
    eapply chained_yields; [eapply nonnegative_decides; built|]. intros [] S; [|apply just_yields; lra].
    eapply provided_gives; [eapply nonnegative_decides; built | lra | intros; apply V; lra]. }
  assert (L : forall z, 1 < z -> ln z <> 0) by (intros z Z%ln_increasing; rewrite ?ln_1 in *; lra).
  assert (Body : function_needs g u = [] -> gives (match body g a with
    | Some (positives, v) => assuming_all (map (fun e => Fact e Positive) positives) (sure v) | None => stuck end)
    (all_true (function_needs g u)) (function_of g (real u))).
  { intros ->. generalize (body_has g H). destruct body as [[]|]; [intros [] | intros _; apply stuck_yields].
    apply assuming_all_yields; [now apply Forall_map | now apply sure_gives]. }
  destruct g; try exact (Body eq_refl); clear Body; cbn [function_of].
  - eapply chained_yields; [eapply nonnegative_decides; built|].
    intros [] S; (apply sure_gives; [valued; unfold Rabs; destruct Rcase_abs; lra | constructor]).
  - apply stuck_yields.
  - apply (provided_gives _ _ _ (positive_decides H)); [symmetry; apply one_true | intros; now valued].
  - eapply provided_gives; [eapply nonzero_decides; built | symmetry; apply one_true | intros; now valued].
  - apply Angle. intros. now valued.
  - apply Angle. intros. valued; [|symmetry; apply acos_asin]; easy.
  - apply (chained_yields (rounded_yields false H)). intros. apply sure_gives; [easy | constructor].
  - apply (chained_yields (rounded_yields true H)). intros. apply sure_gives; [easy | constructor].
  - eapply provided_gives; [eapply positive_decides; built | symmetry; apply one_true | intros; now valued].
  - apply (provided_gives _ _ _ (positive_decides H)); [symmetry; apply one_true|].
    intros. valued; try apply L; unfold log2; lra.
  - apply (provided_gives _ _ _ (positive_decides H)); [symmetry; apply one_true|].
    intros. valued; try apply L; unfold log10; lra.
Qed.

Definition verdict (yes no C : Prop) found :=
  match found with Some true => yes /\ ~ no /\ C | Some false => ~ yes /\ no /\ ~ C | None => ~ yes /\ ~ no end.
Definition is_read u := gives (read u) (all_true (needs u)) (real u).
Definition is_judged c := yields (truth_value_of roundings wholes named c)
  (verdict (true_in s (known true c)) (true_in s (known false c)) (true_in s c)).

Lemma operation_read head u v extra : is_read u -> is_read v ->
  (forall new a b, Forall (holds p) new -> has p a (real u) -> has p b (real v) ->
    gives (combined roundings wholes head u new a b) (all_true extra) (real (Binary head u v))) ->
  gives (operating roundings wholes head u (read u) (read v)) (all_true (needs u ++ needs v ++ extra))
    (real (Binary head u v)).
Proof.
  intros U V C. apply (chained_yields (new_facts_yields U)). intros [a new] [A N]. apply (chained_yields V). intros b B.
  destruct a, b; cbn [fst] in A; try (apply just_yields; rewrite !Forall_app; now intros (? & ? & _)).
  apply (gives_iff (C _ _ _ N (proj2 A) (proj2 B))). rewrite !Forall_app.
  destruct A, B. split; [auto | now intros (_ & _ & ?)].
Qed.
Lemma binary_read head u v : is_read u -> is_read v -> is_read (Binary head u v).
Proof.
  intros U V. pose proof (operation_read head u v [] U V) as Total. rewrite app_nil_r in Total.
  destruct head; try apply stuck_yields;
    [apply Total | apply Total | apply (operation_read Raised _ _ _ U V) | apply Total..];
    clear Total U V; intros new a b N A B.
  - apply sure_gives; [exact (plus_has A B) | constructor].
  - apply sure_gives; [exact (times_has A B) | constructor].
  - apply (gives_iff (power_gives A B)). symmetry. apply power_needs_true.
  - eapply contest_gives; [constructor | built | destruct u as [| | |[]| | |]; auto | eassumption..| |];
      cbn; unfold Rmin; destruct Rle_dec; lra.
  - eapply contest_gives; [constructor | built | destruct u as [| | |[]| | |]; auto | eassumption..| |];
      cbn; unfold Rmax; destruct Rle_dec; lra.
Qed.

Lemma relation_judged head u v (c := Binary head u v) (needed := after (needs u ++ needs v)) : is_read u -> is_read v ->
  (forall a b, has p a (real u) -> has p b (real v) -> decides (compared head a b) (true_in s c)) ->
  yields (relating head (read u) (read v))
    (verdict (true_in s (needed c)) (true_in s (needed (Unary Not c))) (true_in s c)).
Proof.
  intros U V C. apply (chained_yields U). intros a A. apply (chained_yields V). intros b B.
  assert (E : forall last, true_in s (needed last) <-> (all_true (needs u) /\ all_true (needs v)) /\ true_in s last).
  { intros. rewrite <- Forall_app. apply after_true. }
  pose proof (E c) as Y. pose proof (E (Unary Not c)) as N. change (true_in s (Unary Not c)) with (~ true_in s c) in N.
  destruct a, b; [apply (chained_yields (C _ _ (proj2 A) (proj2 B))); intros [] T | ..]; apply just_yields;
    clear U V C E; unfold verdict; tauto.
Qed.
Lemma joined_yields (decisive : bool) first second y1 n1 c1 y2 n2 c2 (join := if decisive then or else and) :
  yields first (verdict y1 n1 c1) -> yields second (verdict y2 n2 c2) ->
  yields (joined decisive first second) (verdict (join y1 y2) ((if decisive then and else or) n1 n2) (join c1 c2)).
Proof.
  intros J K. apply (chained_yields J). destruct decisive; intros [[]|] A; cbn [eqb];
    first [apply just_yields | apply (chained_yields K); intros [[]|] B; apply just_yields
          | apply (yields_weakened K); intros [[]|] B]; subst join; cbn in A |- *; try cbn in B;
    try (clear - A B; tauto); clear - A; tauto.
Qed.
Lemma binary_judged head u v : is_read u -> is_read v -> is_judged u -> is_judged v -> is_judged (Binary head u v).
Proof.
  intros U V J K. destruct head; try apply stuck_yields;
    [refine (relation_judged _ _ _ U V _); intros a b A B.. | exact (joined_yields false _ _ _ _ _ _ _ _ J K)
    | exact (joined_yields true _ _ _ _ _ _ _ _ J K)].
  - eapply decides_iff; [eapply nonnegative_decides; built | cbn; lra].
  - eapply decides_iff; [eapply positive_decides; built | cbn; lra].
  - eapply denied_decides; [eapply nonzero_decides; built | cbn; lra..].
Qed.

Lemma cases_read test yes no : is_judged test -> is_read yes -> is_read no -> is_read (Cases test yes no).
Proof.
  intros T Y N. apply (chained_yields T). assert (E : all_true (needs (Cases test yes no)) <->
    (true_in s (known true test) \/ true_in s (known false test)) /\
    (~ true_in s test \/ all_true (needs yes)) /\ (true_in s test \/ all_true (needs no))).
  { cbn [needs]. now rewrite Forall_cons_iff, Forall_app, !either_true. }
  intros [[]|] H; cbn [verdict meaning real_of real_value] in H |- *;
    [rewrite Powers.If_yes by apply H; apply (gives_iff Y) | rewrite Powers.If_no by apply H; apply (gives_iff N)
    | apply just_yields]; rewrite E; clear - H; tauto.
Qed.

Theorem reading_sound u : is_read u /\ is_judged u.
Proof.
  induction u as [name|head|head u [U J]|head u [U J] v [V K]|test [_ T] yes [Y _] no [N _]| |];
    split; try apply stuck_yields.
  - destruct name as [name| | | | |]; try apply stuck_yields. unfold is_read. cbn.
    destruct named eqn:E; [apply sure_gives; auto | apply stuck_yields].
  - destruct head; try apply stuck_yields; (apply sure_gives; [|constructor]); cbn;
      [rewrite rational_eq; apply number_has | built].
  - destruct head; try apply stuck_yields; apply just_yields; cbn; tauto.
  - destruct head; try apply stuck_yields. apply (chained_yields U). cbn [needs].
    intros [a|] A; [apply (gives_iff (called_gives g (proj2 A))) | apply just_yields];
      rewrite Forall_app; clear - A; tauto.
  - destruct head; try apply stuck_yields. apply (chained_yields J).
    intros [[]|] A; apply just_yields; clear - A; unfold true_in in *; cbn in *; tauto.
  - now apply binary_read.
  - now apply binary_judged.
  - now apply cases_read.
Qed.

Lemma is_met_decides c : decides (is_met roundings wholes named c) (true_in s (explicit c)).
Proof. apply (chained_yields (proj2 (reading_sound _))). intros [[]|] H; apply just_yields, H. Qed.
Lemma are_met_yields l : all_true (map explicit l) -> yields (are_met roundings wholes named l) (eq true).
Proof.
  rewrite Forall_map. induction 1 as [|c]; [now apply just_yields|].
  apply (chained_yields (is_met_decides c)). now intros [].
Qed.
Lemma shown_sound l b : shown roundings wholes named l b = true -> inside b -> all_true (map explicit l).
Proof.
  unfold shown. rewrite forallb_forall, Forall_map, Forall_forall. intros H I c C.
  now destruct (is_met_decides c _ _ (H c C) I) as (_ & yes & _ & ? & ->).
Qed.
Lemma from_start_sound {A} steps (m : forking A) Q next :
  from_start wholes steps m next = true -> yields m Q -> exists b a, inside b /\ Q a /\ next b a = true.
Proof.
  intros E M. apply (assuming_all_yields _ _ _ are_whole M _ _ E).
  split; [constructor|]. generalize (refuted_by_sound steps). apply Forall_impl. auto.
Qed.
End Point.

(** * The point of a scope *)

Fixpoint completed (p : point) roundings := match roundings with
  | [] => p
  | Rounding k up u :: earlier => let q := completed p earlier in moved q k (round up (eval q u)) end.

Lemma completed_rounds p l up u k : variable_for l up u = Some k -> completed p l k = round up (eval (completed p l) u).
Proof.
  induction l as [|[j way v] l IH]; [discriminate|]. cbn. destruct mentions eqn:M; [discriminate|].
  rewrite (proj1 (unmentioned _ _ _ _ M)). unfold moved. destruct andb eqn:E.
  - apply andb_prop in E as [->%eqb_prop ->%Terms.same_sound]. intros [= ->]. now rewrite Pos.eqb_refl.
  - destruct variable_for as [i|]; [|discriminate]. destruct (Pos.eqb i j) eqn:F; intros [= ->]. rewrite F. auto.
Qed.
Lemma completed_at p l name :
  if is_in name (names_of l) then whole (completed p l name) else completed p l name = p name.
Proof. induction l as [|[]]; [easy|]. cbn. unfold moved. destruct Pos.eqb; [apply round_whole | easy]. Qed.

Lemma all_whole_hold p names : (forall name, is_in name names = true -> whole (p name)) ->
  Forall (holds p) (all_whole names).
Proof.
  intros W. apply Forall_map, Forall_forall. intros name H. destruct (@variable_has p name) as [D V]. split; [exact D|].
  cbn. rewrite V. apply W, existsb_exists. exists name. auto using Pos.eqb_refl.
Qed.
Lemma said_whole_sound {P : Problem} s premise name :
  In name (said_whole premise) -> true_in s (explicit premise) -> whole (real_of (s (Named name))).
Proof.
  unfold said_whole.
  repeat match goal with |- In _ (match ?u with _ => _ end) -> _ => destruct u eqn:?; try now intros [] end.
  intros [<-|[]] H. apply floor_fixed.
  match goal with E : Pos.eqb _ _ = true |- _ => apply Pos.eqb_eq in E as <- end. exact H.
Qed.

Theorem reads_sound roundings premises conclusions steps :
  reads roundings premises conclusions steps = true -> valid (map explicit premises) (map explicit conclusions).
Proof.
  unfold reads. set (wholes := all_whole _). set (named := fun _ : positive => _). intros E P s _ H.
  set (p := completed (fun name => real_of (s (Named name))) roundings).
  pose proof (completed_at (fun name => real_of (s (Named name))) roundings) as At. fold p in At.
  assert (W : Forall (holds p) wholes).
  { apply all_whole_hold. intros name. specialize (At name). unfold is_in in *. rewrite existsb_app.
    destruct existsb; [easy|].
    intros (? & (c & C & ?)%in_flat_map & <-%Pos.eqb_eq)%existsb_exists. rewrite At.
    rewrite Forall_map, Forall_forall in H. eauto using said_whole_sound. }
  assert (N : forall name u, named name = Some u -> has p u (real_of (s (Named name)))).
  { intros name u. specialize (At name). unfold named. destruct is_in; intros [= <-].
    rewrite <- At. apply variable_has. }
  destruct (from_start_sound p _ W _ _ _ _ E (are_met_yields p _ _ (completed_rounds _ _) W s _ N _ H))
    as (b & ? & I & <- & S).
  exact (shown_sound p _ _ (completed_rounds _ _) W s _ N _ _ S I).
Qed.

Definition real_scope (values : point) : scope :=
  fun name => if is_index name then index_value 0 else real_value match name with Named k => values k | _ => 1 end.

Lemma located_yields (P : Problem) p values :
  yields p (located values) (fun named => forall name u, named name = Some u -> defined p u).
Proof.
  induction values as [|[name u] rest IH]; [now apply just_yields|].
  eapply chained_yields; [now apply (reading_sound p [] []) with (s := real_scope p)|]. intros a A.
  apply (chained_yields p IH). intros named N. apply just_yields. intros other v.
  destruct Pos.eqb; [intros ->; apply A | apply N].
Qed.

Theorem meets_at_sound roundings values conditions steps :
  meets_at roundings values conditions steps = true -> satisfiable (map explicit conditions).
Proof.
  intros E P. set (p := completed (fun _ => 0) roundings).
  assert (W : Forall (holds p) (all_whole (names_of roundings))).
  { apply all_whole_hold. intros name H. generalize (completed_at (fun _ => 0) roundings name). now rewrite H. }
  destruct (from_start_sound p _ W _ _ _ _ E (located_yields P p values)) as (b & named & I & D & S).
  exists (real_scope (fun name => match named name with Some u => eval p u | None => 0 end)). split.
  - repeat split; [apply n_positive | apply m_positive | intros []; cbn; lra | now intros []].
  - refine (shown_sound p _ _ (completed_rounds _ _) W _ _ _ _ _ S I). intros name u H. cbn. rewrite H. split; eauto.
Qed.
