(* The error function: its derivative, its series, and its tail. *)
From Coq Require Import Lra Lia.
From GdVerify Require Import Definitions.

Lemma erf_derivative z : derivable_pt_lim erf z (2 / sqrt PI * exp (- z ^ 2)). Admitted.
Lemma erf_0 : erf 0 = 0. Admitted.
Lemma erf_odd z : erf (- z) = - erf z. Admitted.
Lemma erf_increasing u v : u < v -> erf u < erf v. Admitted.
Lemma erf_bounds z : -1 < erf z < 1. Admitted.
Lemma erf_limit eps : 0 < eps -> exists far, forall z, far < z -> 1 - eps < erf z. Admitted.

(* The sums of an even number of terms lie below, and the others above. *)
Definition erf_series count z := sum count (fun k => (-1) ^ k * z ^ (2 * k + 1) / (INR (fact k) * INR (2 * k + 1))).
Lemma erf_alternates count z : 0 <= z -> 0 <= (-1) ^ count * (sqrt PI / 2 * erf z - erf_series count z). Admitted.

Lemma erf_tail z : 0 < z -> z / (z * z + 1 / 2) < sqrt PI * exp (z ^ 2) * (1 - erf z) < 1 / z. Admitted.
