/-- States `s < n`, actions `a < m s`, probabilities `p s a t`, and rewards or costs `r s a`. -/
structure Model (α : Type) where
  n : Nat
  m : Nat → Nat
  p : Nat → Nat → Nat → α
  r : Nat → Nat → α

def model [OfNat α 0] (P : List (List (List α))) (r : List (List α)) : Model α :=
  ⟨P.length, fun s => (P.getD s []).length, at3 P, at2 r⟩

abbrev castModel (M : Model Rat) : Model K := ⟨M.n, M.m, fun s a t => ofRat (M.p s a t), fun s a => ofRat (M.r s a)⟩

theorem model_ofRat (P : List (List (List Rat))) (r : List (List Rat)) :
    model (P.map (List.map (List.map (ofRat (K := K))))) (r.map (List.map ofRat)) = castModel (model P r) := by
  simp only [model, castModel, at3_ofRat, at2_ofRat, List.length_map, getD_map _ P _ List.map_nil]

/-- The expectation of `v` after action `a` in state `s`. -/
def next [Add α] [Mul α] [OfNat α 0] (M : Model α) (s a : Nat) (v : Nat → α) : α :=
  sumTo M.n fun t => M.p s a t * v t

theorem ofRat_next (M : Model Rat) (s a v) :
    (ofRat (next M s a v) : K) = next (castModel M) s a fun t => ofRat (v t) := by
  simp only [next, ofRat_sum, ofRat_mul]

/-- Each state has an action, and each row is nonnegative with mass at most 1. -/
def Valid (M : Model Rat) : Prop :=
  ∀ s < M.n, 0 < M.m s ∧ ∀ a < M.m s, (∀ t < M.n, 0 ≤ M.p s a t) ∧ sumTo M.n (M.p s a) ≤ 1
instance (M : Model Rat) : Decidable (Valid M) := by unfold Valid; infer_instance

theorem next_mono {M : Model Rat} (valid : Valid M) {s a} (hs : s < M.n) (ha : a < M.m s) {x y : Nat → K}
    (h : ∀ t < M.n, M.p s a t ≠ 0 → x t ≤ y t) : next (castModel M) s a x ≤ next (castModel M) s a y :=
  sum_mono fun t ht => by
    by_cases zero : M.p s a t = 0
    · simp only [zero, ofRat_zero, Lean.Grind.Semiring.zero_mul, Std.le_refl]
    · exact mul_mono (ofRat_nonneg (((valid s hs).2 a ha).1 t ht)) (h t ht zero)

theorem next_add (M : Model K) (s a) (x y : Nat → K) :
    next M s a (fun t => x t + y t) = next M s a x + next M s a y := by
  simp only [next, Lean.Grind.Semiring.left_distrib, sum_add]

theorem next_scale (M : Model K) (s a) (c : K) (x : Nat → K) :
    next M s a (fun t => c * x t) = c * next M s a x := by
  rw [next, next, ← sum_scale]; exact sum_congr fun _ _ => by grind only

theorem next_const (M : Model Rat) (s a) (c : K) :
    next (castModel M) s a (fun _ => c) = c * ofRat (sumTo M.n (M.p s a)) := by
  rw [ofRat_sum, ← sum_scale]; exact sum_congr fun _ _ => Lean.Grind.CommSemiring.mul_comm ..

theorem next_le_add {M : Model Rat} (valid : Valid M) {s a} (hs : s < M.n) (ha : a < M.m s) {x y : Nat → K}
    {B : K} (nonneg : 0 ≤ B) (h : ∀ t < M.n, x t ≤ y t + B) :
    next (castModel M) s a x ≤ next (castModel M) s a y + B := by
  have mono := next_mono valid hs ha fun t ht _ => h t ht
  have mass := mul_mono nonneg (ofRat_le.2 ((valid s hs).2 a ha).2)
  rw [next_add, next_const] at mono
  rw [ofRat_one] at mass
  grind only

theorem next_gap {M : Model Rat} (valid : Valid M) {s a} (hs : s < M.n) (ha : a < M.m s) {x y w : Nat → K}
    {c : K} (h : ∀ t < M.n, x t ≤ y t + c * w t) :
    next (castModel M) s a x ≤ next (castModel M) s a y + c * next (castModel M) s a w := by
  rw [← next_scale, ← next_add]; exact next_mono valid hs ha fun t ht _ => h t ht

/-- With `larger` or `smaller` for `pick`, the best of `f 0, ..., f (m - 1)`. -/
def best (pick : α → α → α) (m : Nat) (f : Nat → α) : α :=
  match m with
  | 0 | 1 => f 0
  | m + 2 => pick (best pick (m + 1) f) (f (m + 1))

theorem best_spec {pick : K → K → K} {R : K → K → Prop} (refl : ∀ x, R x x)
    (spec : ∀ x y, (pick x y = x ∨ pick x y = y) ∧ R y (pick x y) ∧ ∀ z, R z x → R z (pick x y))
    {m : Nat} (pos : 0 < m) (f : Nat → K) : (∃ a < m, best pick m f = f a) ∧ ∀ a < m, R (f a) (best pick m f) := by
  induction pos with
  | refl => exact ⟨⟨0, by omega, rfl⟩, fun a ha => (show 0 = a by omega) ▸ refl _⟩
  | @step m pos ih =>
    obtain ⟨m, rfl⟩ := Nat.exists_eq_add_one.2 pos
    obtain ⟨⟨a, ha, e⟩, bound⟩ := ih
    obtain ⟨cases, right, left⟩ := spec (best pick (m + 1) f) (f (m + 1))
    refine ⟨cases.elim (fun h => ⟨a, by omega, h.trans e⟩) fun h => ⟨m + 1, by omega, h⟩, fun b hb => ?_⟩
    rcases Nat.lt_succ_iff_lt_or_eq.1 hb with hb | rfl
    · exact left _ (bound b hb)
    · exact right

theorem greatest_spec {m : Nat} (pos : 0 < m) (f : Nat → K) :
    (∃ a < m, best larger m f = f a) ∧ ∀ a < m, f a ≤ best larger m f :=
  best_spec (R := (· ≤ ·)) Std.le_refl (by unfold larger; grind only) pos f

theorem least_spec {m : Nat} (pos : 0 < m) (f : Nat → K) :
    (∃ a < m, best smaller m f = f a) ∧ ∀ a < m, best smaller m f ≤ f a :=
  best_spec (R := fun x y => y ≤ x) Std.le_refl (by unfold smaller; grind only) pos f

theorem ofRat_best {pick : Rat → Rat → Rat} {pick' : K → K → K}
    (h : ∀ a b, ofRat (pick a b) = pick' (ofRat a) (ofRat b)) (m f) :
    ofRat (best pick m f) = best pick' m fun a => ofRat (f a) := by
  fun_induction best pick m f <;> simp only [best, *]

/-- One step of maximal value iteration at the discount `γ`. -/
def bellman (M : Model K) (γ : K) (v : Nat → K) (s : Nat) : K :=
  best larger (M.m s) fun a => M.r s a + γ * next M s a v

/-- The most that can be earned in `k` steps from `s`, in expectation. -/
def earned (M : Model K) (γ : K) (k s : Nat) : K := iterate (bellman M γ) (fun _ => 0) k s

/-- The optimal discounted value: the limit of the optimal values over `k` steps. -/
def discountedValue (P : List (List (List K))) (r : List (List K)) (γ : K) : List K :=
  tabulate (model P r).n fun s => limit fun k => earned (model P r) γ k s

def readModel (P : Option (List (List (List Box)))) (r : Option (List (List Box)))
    (k : Model Rat → List Rat → Option β') : Option β' :=
  (readRows P).bind fun P => (readMatrix r).bind fun r =>
    if Valid (model P r) then k (model P r) (P.flatten.flatten ++ r.flatten) else none

theorem sound_model {P : List (List (List K))} {r : List (List K)} {y : β} {p a} {k : _ → _ → Option β'}
    (hP : Sound P p) (hr : Sound r a)
    (h : ∀ M key, Valid M → model P r = castModel M → Sound y (k M key)) : Sound y (readModel p a k) :=
  sound_rows hP fun _ eP => sound_matrix hr fun _ er => sound_if fun valid =>
    h _ _ valid (by rw [eP, er, model_ofRat])

/-- The witness is the fixed point of the Bellman operator, which is a contraction. -/
def discountedValue_eval (witnesses : Witnesses) (P r) (γ : Option Box) :=
  readModel P r fun M key => (γ.bind readNumber).bind fun γ => certify witnesses (key ++ [γ]) fun W =>
    if (0 ≤ γ ∧ γ < 1) ∧ ∀ s < M.n, best max (M.m s) (fun a => M.r s a + γ * next M s a (at2 W 0)) = at2 W 0 s
    then some (exactVector M.n (at2 W 0)) else none

theorem discountedValue_sound {witnesses} {P : List (List (List K))} {r : List (List K)} {γ : K} {p a g}
    (hP : Sound P p) (hr : Sound r a) (hγ : Sound γ g) :
    Sound (discountedValue P r γ) (discountedValue_eval witnesses p a g) :=
  sound_model hP hr fun M _ valid e => sound_read reads_number hγ fun q eq => sound_certify fun W =>
    sound_if fun ⟨hq, fixed⟩ => by
      simp only [← ofRat_eq (K := K), ← ofRat_le (K := K), ← ofRat_lt (K := K), ofRat_best ofRat_max, ofRat_add,
        ofRat_mul, ofRat_next, ofRat_zero, ofRat_one, ← eq] at hq fixed
      rw [discountedValue, e]
      refine sound_some (rel_vector fun s hs => limit_eq (tendsTo_fixed (G := bellman (castModel M) γ)
        (w := fun _ => 1) (w' := fun _ => γ * 1) hq (fun _ _ => Lean.Grind.OrderedRing.zero_lt_one) ?_
        (fun _ _ => Std.le_refl _) fixed _ hs))
      intro x y c hc h s hs
      obtain ⟨a, ha, attained⟩ := (greatest_spec (valid s hs).1 fun a => ofRat (M.r s a) + γ * next (castModel M) s a x).1
      have other := (greatest_spec (valid s hs).1 fun a => ofRat (M.r s a) + γ * next (castModel M) s a y).2 a ha
      simp only [Lean.Grind.Semiring.mul_one] at h
      have := mul_mono hq.1 (next_le_add valid hs ha hc h)
      simp only [bellman, attained]
      clear fixed h attained
      grind only

/-- The long-run average of the most that can be earned from `s`. -/
def gainAt (M : Model K) (s : Nat) : K := limit fun k => earned M 1 k s / ofCount k

def averageReward (P : List (List (List K))) (r : List (List K)) : List K :=
  tabulate (model P r).n (gainAt (model P r))

/-- `(g, h)` solves the multichain optimality equations, and `B` bounds `h`. Then the optimal value
over `k` steps stays within `B` of `k * g + h`. -/
def GainWitness (M : Model Rat) (g h : Nat → Rat) (B : Rat) : Prop :=
  ∀ s < M.n, (0 ≤ B ∧ h s ≤ B ∧ 0 ≤ h s + B) ∧
    (∀ a < M.m s, next M s a g ≤ g s ∧ M.r s a + next M s a h ≤ g s + h s) ∧
    ∃ a < M.m s, next M s a g = g s ∧ M.r s a + next M s a h = g s + h s
instance (M g h B) : Decidable (GainWitness M g h B) := by unfold GainWitness; infer_instance

theorem gainAt_eq {M : Model Rat} (valid : Valid M) {g h B} (ok : GainWitness M g h B) {s} (hs : s < M.n) :
    gainAt (castModel M : Model K) s = ofRat (g s) := by
  simp only [GainWitness, ← ofRat_eq (K := K), ← ofRat_le (K := K), ofRat_add, ofRat_next, ofRat_zero] at ok
  have near (k) : ∀ s < M.n, earned (castModel M : Model K) 1 k s ≤ ofCount k * ofRat (g s) + ofRat (h s) + ofRat B ∧
      ofCount k * ofRat (g s) + ofRat (h s) ≤ earned (castModel M : Model K) 1 k s + ofRat B := by
    induction k with
    | zero => intro s hs; have := (ok s hs).1; rw [ofCount_zero, earned, iterate]; clear ok; grind only
    | succ k ih =>
      intro s hs
      obtain ⟨⟨nonneg, -⟩, all, b, hb, eg, eh⟩ := ok s hs
      obtain ⟨⟨a, ha, attained⟩, bound⟩ := greatest_spec (valid s hs).1
        fun a => ofRat (M.r s a) + 1 * next (castModel M) s a (earned (castModel M : Model K) 1 k)
      have up := next_le_add valid hs ha nonneg fun t ht => (ih t ht).1
      have down := next_le_add valid hs hb nonneg fun t ht => (ih t ht).2
      rw [next_add, next_scale] at up down
      have drift := mul_mono (ofCount_nonneg k) (all a ha).1
      have step := (all a ha).2
      replace bound := bound b hb
      rw [eg] at down
      rw [attained] at bound
      rw [show earned (castModel M : Model K) 1 (k + 1) s = _ from attained, ofCount_succ]
      clear ok ih all attained eg
      grind only
  refine limit_eq (tendsTo_mean (B := 2 * ofRat B) fun k => ?_)
  have a := near k s hs
  have b := (ok s hs).1
  clear ok near
  grind only

def averageReward_eval (witnesses : Witnesses) (P r) :=
  readModel P r fun M key => certify witnesses key fun W =>
    if GainWitness M (at2 W 0) (at2 W 1) (at2 W 2 0) then some (exactVector M.n (at2 W 0)) else none

theorem averageReward_sound {witnesses} {P : List (List (List K))} {r : List (List K)} {p a}
    (hP : Sound P p) (hr : Sound r a) : Sound (averageReward P r) (averageReward_eval witnesses p a) :=
  sound_model hP hr fun M _ valid e => sound_certify fun W => sound_if fun ok => by
    rw [averageReward, e]
    exact sound_some (rel_vector fun s hs => gainAt_eq valid ok hs)

/-- The bias: the Cesàro limit of what is earned in `k` steps beyond `k` times the gain. -/
def cesaroBias (P : List (List (List K))) (r : List (List K)) : List K :=
  tabulate (model P r).n fun s => limit fun N =>
    sumTo N (fun k => earned (model P r) 1 k s - ofCount k * gainAt (model P r) s) / ofCount N

/-- For a chain. The witness is `g`, `h`, a bound, and `w` with `h = w - P w`: the sum then telescopes. -/
def cesaroBias_eval (witnesses : Witnesses) (P r) :=
  readModel P r fun M key => certify witnesses key fun W =>
    if GainWitness M (at2 W 0) (at2 W 1) (at2 W 2 0) ∧ ∀ s < M.n, M.m s = 1 ∧
      at2 W 1 s + next M s 0 (at2 W 3) = at2 W 3 s ∧ at2 W 3 s ≤ at2 W 2 0 ∧ 0 ≤ at2 W 3 s + at2 W 2 0
    then some (exactVector M.n (at2 W 1)) else none

theorem next_congr {M : Model K} {s a} {x y : Nat → K} (h : ∀ t < M.n, x t = y t) : next M s a x = next M s a y :=
  sum_congr fun t ht => by rw [h t ht]

theorem cesaroBias_sound {witnesses} {P : List (List (List K))} {r : List (List K)} {p a}
    (hP : Sound P p) (hr : Sound r a) : Sound (cesaroBias P r) (cesaroBias_eval witnesses p a) :=
  sound_model hP hr fun M _ valid e => sound_certify fun W => sound_if fun ⟨ok, chain⟩ => by
    rw [cesaroBias, e]
    generalize at2 W 0 = g, at2 W 1 = h, at2 W 2 0 = B, at2 W 3 = w at ok chain
    refine sound_some (rel_vector fun s hs => ?_)
    rw [gainAt_eq valid ok hs]
    simp only [GainWitness, ← ofRat_eq (K := K), ← ofRat_le (K := K), ofRat_add, ofRat_next, ofRat_zero] at ok chain
    obtain ⟨u, start, step⟩ : ∃ u : Nat → Nat → K, (∀ s, u 0 s = ofRat (w s)) ∧ ∀ k s, u (k + 1) s = next (castModel M) s 0 (u k) :=
      ⟨iterate (fun v s => next (castModel M) s 0 v) fun s => ofRat (w s), fun _ => rfl, fun _ _ => rfl⟩
    have small (k) : ∀ s < M.n, u k s ≤ 0 + ofRat B ∧ 0 ≤ u k s + ofRat B := by
      induction k with
      | zero => intro s hs; rw [start, Lean.Grind.AddCommMonoid.zero_add]; exact (chain s hs).2.2
      | succ k ih =>
        intro s hs
        have up := next_le_add valid hs (valid s hs).1 (ok s hs).1.1 fun t ht => (ih t ht).1
        have down := next_le_add valid hs (valid s hs).1 (ok s hs).1.1 fun t ht => (ih t ht).2
        rw [next_const, Lean.Grind.Semiring.zero_mul, ← step] at up down
        exact ⟨up, down⟩
    have value (k) : ∀ s < M.n, earned (castModel M : Model K) 1 k s + u k s = ofCount k * ofRat (g s) + ofRat (h s) + u (k + 1) s := by
      induction k with
      | zero =>
        intro s hs
        have := (chain s hs).2.1
        rw [step, funext start, ofCount_zero, earned, iterate]
        clear ok chain small start step
        grind only
      | succ k ih =>
        intro s hs
        obtain ⟨a, ha, eg, eh⟩ := (ok s hs).2.2
        obtain rfl : a = 0 := by have := (chain s hs).1; omega
        have moved := next_congr (M := castModel M) (s := s) (a := 0) ih
        rw [next_add, next_add, next_add, next_scale, eg, ← step, ← step] at moved
        rw [show earned (castModel M : Model K) 1 (k + 1) s = ofRat (M.r s 0) + 1 * next (castModel M) s 0 (earned (castModel M) 1 k) by
          simp only [earned, iterate, bellman, (chain s hs).1]; rfl, ofCount_succ]
        clear ok chain small start step ih eg
        grind only
    have total (N) : sumTo N (fun k => earned (castModel M : Model K) 1 k s - ofCount k * ofRat (g s))
        = ofCount N * ofRat (h s) + u N s - u 0 s := by
      clear ok chain small start step
      induction N with
      | zero => rw [sumTo, ofCount_zero]; clear value; grind only
      | succ N ih => rw [sumTo, ih, ofCount_succ]; have := value N s hs; clear value ih; grind only
    refine limit_eq (tendsTo_mean (B := 2 * ofRat B) fun N => ?_)
    have first := small 0 s hs
    have last := small N s hs
    rw [total]
    clear ok chain small start step value total
    grind only

/-- The least expected value of `min (k, steps to reach target)`, from each state. -/
def truncatedTime (M : Model K) (target k : Nat) : Nat → K :=
  iterate (fun v s => if s = target then 0 else best smaller (M.m s) fun a => 1 + next M s a v) (fun _ => 0) k

/-- The least expected number of steps to `target`: the supremum of its truncations. -/
def hittingTime (P : List (List (List K))) (target : Int) : List (Ext K) :=
  tabulate (model P []).n fun s => supremum fun k => truncatedTime (model P []) target.toNat k s

/-- `u` is the time where `d = 0`, and a subsolution everywhere; `d` is at most the probability of
missing the target, whatever the policy; `q` is the rate at which the truncations approach `u`. -/
def TimeWitness (M : Model Rat) (target : Nat) (u d : Nat → Rat) (q : Rat) : Prop :=
  (0 ≤ q ∧ q < 1) ∧ u target = 0 ∧ d target = 0 ∧ ∀ s < M.n, (0 ≤ u s ∧ (1 - q) * u s ≤ 1 ∧ 0 ≤ d s ∧ d s ≤ 1) ∧
    (s ≠ target → (∀ a < M.m s, u s ≤ 1 + next M s a u ∧ d s ≤ next M s a d) ∧
      (d s = 0 → ∃ a < M.m s, 1 + next M s a u ≤ u s ∧ ∀ t < M.n, M.p s a t ≠ 0 → d t = 0))
instance (M target u d q) : Decidable (TimeWitness M target u d q) := by
  unfold TimeWitness
  have (s : Nat) : Decidable (d s = 0 → ∃ a < M.m s, 1 + next M s a u ≤ u s ∧ ∀ t < M.n, M.p s a t ≠ 0 → d t = 0) := inferInstance
  infer_instance

theorem truncatedTime_bounds {M : Model Rat} (valid : Valid M) {target u d q} (ok : TimeWitness M target u d q) (k) :
    ∀ s < M.n, (1 - ofRat q ^ k) * ofRat (u s) ≤ truncatedTime (castModel M : Model K) target k s ∧
      ofCount k * ofRat (d s) ≤ truncatedTime (castModel M : Model K) target k s ∧
      (d s = 0 → truncatedTime (castModel M : Model K) target k s ≤ ofRat (u s)) := by
  simp only [TimeWitness, ← ofRat_le (K := K), ← ofRat_lt (K := K), ofRat_add, ofRat_sub, ofRat_mul, ofRat_next,
    ofRat_zero, ofRat_one] at ok
  obtain ⟨hq, u0, d0, ok⟩ := ok
  induction k with
  | zero =>
    intro s hs
    have := (ok s hs).1.1
    rw [ofCount_zero, Lean.Grind.Semiring.pow_zero, truncatedTime, iterate]
    clear ok
    grind only
  | succ k ih =>
    intro s hs
    rw [truncatedTime, iterate, ← truncatedTime]
    split
    next e => rw [e, u0, d0, ofRat_zero]; simp only [Lean.Grind.Semiring.mul_zero, Std.le_refl, implies_true, and_self]
    next away =>
    obtain ⟨⟨-, rate, -, d1⟩, rest⟩ := ok s hs
    obtain ⟨all, good⟩ := rest away
    obtain ⟨⟨a, ha, attained⟩, bound⟩ := least_spec (valid s hs).1
      fun a => 1 + next (castModel M) s a (truncatedTime (castModel M : Model K) target k)
    refine ⟨?_, ?_, fun zero => ?_⟩
    · have moved := next_mono valid hs ha fun t ht _ => (ih t ht).1
      obtain ⟨z0, z1, -⟩ := pow_bounds hq k
      rw [next_scale] at moved
      rw [attained, Lean.Grind.Semiring.pow_succ]
      generalize (ofRat q : K) ^ k = z at z0 z1 moved
      have := mul_mono (c := 1 - z) (by grind only) (all a ha).1
      have := mul_mono z0 rate
      clear ok ih rest all good bound attained
      grind only
    · have moved := next_mono valid hs ha fun t ht _ => (ih t ht).2.1
      have := mul_mono (ofCount_nonneg k) (all a ha).2
      rw [next_scale] at moved
      rw [attained, ofCount_succ]
      clear ok ih rest all good bound attained
      grind only
    · obtain ⟨b, hb, step, stays⟩ := good zero
      have moved := next_mono valid hs hb fun t ht pos => (ih t ht).2.2 (stays t ht pos)
      exact Std.le_trans (bound b hb) (Std.le_trans (Lean.Grind.OrderedAdd.add_le_add (Std.le_refl _) moved) step)

def hittingTime_eval (witnesses : Witnesses) (P : Option (List (List (List Box)))) (target : Option Int) : Option (List (Ext Box)) :=
  readModel P (nil_eval _) fun M key => target.bind fun target => certify witnesses (key ++ [(target : Rat)]) fun W =>
    if TimeWitness M target.toNat (at2 W 0) (at2 W 1) (at2 W 2 0)
    then some (tabulate M.n fun s => if at2 W 1 s = 0 then .fin (.exact (at2 W 0 s)) else .inf) else none

theorem hittingTime_sound {witnesses} {P : List (List (List K))} {target : Int} {p g}
    (hP : Sound P p) (hg : Sound target g) : Sound (hittingTime P target) (hittingTime_eval witnesses p g) :=
  sound_model hP nil_sound fun M _ valid e => sound_int hg (sound_certify fun W => sound_if fun ok => by
    rw [hittingTime, e]
    refine sound_some (rel_tabulate fun s hs => ?_)
    have bounds := fun k => truncatedTime_bounds (K := K) valid ok k s hs
    split
    next zero =>
      rw [supremum_eq (b := .fin (ofRat (at2 W 0 s))) fun k => (bounds k).2.2 zero]
      · exact ExtRel.fin (sound_exact rfl)
      refine fun c upper => (Std.not_lt.1 fun lt => ?_ : _ ≤ c)
      have hq := ok.1
      simp only [← ofRat_le (K := K), ← ofRat_lt (K := K), ofRat_zero, ofRat_one] at hq
      obtain ⟨N, small⟩ := eventually_small hq (ofRat (at2 W 0 s)) (ε := (ofRat (at2 W 0 s) - c) / 2) (by grind only)
      replace small := small N (Nat.le_refl N)
      have := Std.le_trans (bounds N).1 (upper N)
      generalize (ofRat (at2 W 2 0) : K) ^ N = z at small this
      clear bounds upper
      grind only
    next nonzero =>
      rw [supremum_eq (b := .inf) fun _ => trivial]
      · exact ExtRel.inf
      intro c upper
      obtain ⟨N, large⟩ := eventually_large c (ofRat_pos (Rat.lt_of_le_of_ne (ok.2.2.2 s hs).1.2.2.1 (Ne.symm nonzero)))
      exact Std.not_le.2 (large N (Nat.le_refl N)) (Std.le_trans (bounds N).2.1 (upper N)))
