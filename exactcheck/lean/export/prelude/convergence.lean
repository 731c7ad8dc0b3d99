/-- Action `a` in state `s` keeps all its mass inside the set `C`. -/
def Closed (M : Model Rat) (C : Nat → Bool) (s a : Nat) : Prop :=
  sumTo M.n (M.p s a) = 1 ∧ ∀ t < M.n, M.p s a t ≠ 0 → C t
instance (M C s a) : Decidable (Closed M C s a) := by unfold Closed; infer_instance

theorem next_shift {M : Model Rat} (valid : Valid M) {C s a} (hs : s < M.n) (ha : a < M.m s)
    (closed : Closed M C s a) {x y : Nat → K} {c : K} (h : ∀ t < M.n, C t → x t + c ≤ y t) :
    next (castModel M) s a x + c ≤ next (castModel M) s a y := by
  have := next_mono valid hs ha fun t ht pos => h t ht (closed.2 t ht pos)
  rwa [next_add, next_const, closed.1, ofRat_one, Lean.Grind.Semiring.mul_one] at this

/-- Under each stationary policy, the probability of not yet having reached the goal tends to 0. -/
def AllProper (P : List (List (List K))) : Prop :=
  let M := model P []
  ∀ policy : Nat → Nat, (∀ s < M.n, policy s < M.m s) → ∀ s < M.n,
    TendsTo (fun k => iterate (fun v s => next M s (policy s) v) (fun _ => 1) k s) 0

/-- The witness is weights `w` that every action shrinks by a factor `q`, or a trap and a policy that stays in it. -/
def AllProper_eval (witnesses : Witnesses) (P : Option (List (List (List Box)))) : Option Bool :=
  readModel P (nil_eval _) fun M key => certify witnesses key fun W =>
    let w := at2 W 0
    let q := at2 W 1 0
    let policy := fun s => (at2 W 1 s).num.toNat
    if (0 ≤ q ∧ q < 1) ∧ ∀ s < M.n, 0 < w s ∧ ∀ a < M.m s, next M s a w ≤ q * w s then some true
    else if (∃ s < M.n, w s == 1) ∧ ∀ s < M.n, policy s < M.m s ∧ (w s == 1 → Closed M (w · == 1) s (policy s))
    then some false else none

theorem AllProper_sound {witnesses} {P : List (List (List K))} {p} (hP : Sound P p) :
    Sound (AllProper P) (AllProper_eval witnesses p) :=
  sound_model hP nil_sound fun M _ valid e => sound_certify fun W => by
    rw [AllProper, e]
    refine sound_ite (fun ok => sound_true fun policy legal s hs => ?_)
      fun _ => sound_if fun ⟨⟨s, hs, inside⟩, trap⟩ => sound_false fun proper => ?_
    · simp only [← ofRat_le (K := K), ← ofRat_lt (K := K), ofRat_mul, ofRat_next, ofRat_zero, ofRat_one] at ok
      exact tendsTo_fixed (v := fun _ => 0) ok.1 (fun s hs => (ok.2 s hs).1)
        (fun _ _ _ _ h s hs => next_gap valid hs (legal s hs) h) (fun s hs => (ok.2 s hs).2 _ (legal s hs))
        (fun s _ => by rw [next_const, Lean.Grind.Semiring.zero_mul]) _ hs
    obtain ⟨N, small⟩ := proper _ (fun s hs => (trap s hs).1) s hs (1 / 2) (by clear trap proper; grind only)
    replace small := (small N (Nat.le_refl N)).1
    suffices stays : ∀ k, ∀ s < M.n, at2 W 0 s == 1 → (0 : K) + 1 ≤
        iterate (fun v s => next (castModel M) s (at2 W 1 s).num.toNat v) (fun _ => 1) k s by
      replace stays := stays N s hs inside
      clear trap proper
      grind only
    intro k
    induction k with
    | zero => exact fun _ _ _ => Std.le_of_eq (Lean.Grind.AddCommMonoid.zero_add _)
    | succ k ih =>
      intro s hs inside
      have := next_shift valid hs (trap s hs).1 ((trap s hs).2 inside) ih
      rwa [next_const, Lean.Grind.Semiring.zero_mul] at this

/-- The undiscounted backup of costs, `min_a (c s a + P s a · v)`, of each model, the last one first. -/
def backups [Add α] [Mul α] [OfNat α 0] (pick : α → α → α) : List (Model α) → (Nat → α) → Nat → α
  | [], v => v
  | M :: rest, v => fun s => best pick (M.m s) fun a => M.r s a + next M s a (backups pick rest v)

theorem ofRat_backups (Ms : List (Model Rat)) (v : Nat → Rat) (s) :
    (ofRat (backups min Ms v s) : K) = backups smaller (Ms.map castModel) (fun t => ofRat (v t)) s := by
  induction Ms generalizing s with
  | nil => rfl
  | cons M rest ih => simp only [backups, List.map_cons, ofRat_best ofRat_min, ofRat_add, ofRat_next, ih]

/-- Repeating the composite backup converges, whatever the initial guess. -/
def Converges (n : Nat) (Ms : List (Model K)) : Prop :=
  ∀ guess : Nat → K, ∀ s < n, ∃ l, TendsTo (fun k => iterate (backups smaller Ms) guess k s) l

def pushWeights : List (Model Rat) → (Nat → Rat) → Nat → Rat
  | [], w => w
  | M :: rest, w => fun s => best max (M.m s) fun a => next M s a (pushWeights rest w)

theorem backups_shrink {n} {Ms : List (Model Rat)} (stages : ∀ M ∈ Ms, M.n = n ∧ Valid M) (w : Nat → Rat) :
    Shrinks (K := K) n (backups smaller (Ms.map castModel)) (fun s => ofRat (w s)) fun s => ofRat (pushWeights Ms w s) := by
  intro x y c hc h
  induction Ms with
  | nil => exact h
  | cons M rest ih =>
    obtain ⟨⟨rfl, valid⟩, others⟩ := List.forall_mem_cons.1 stages
    intro s hs
    simp only [List.map_cons, backups, pushWeights, ofRat_best ofRat_max, ofRat_next]
    obtain ⟨a, ha, attained⟩ := (least_spec (valid s hs).1 fun a =>
      ofRat (M.r s a) + next (castModel M) s a (backups smaller (rest.map castModel) y)).1
    have other := (least_spec (valid s hs).1 fun a =>
      ofRat (M.r s a) + next (castModel M) s a (backups smaller (rest.map castModel) x)).2 a ha
    have weight := mul_mono hc ((greatest_spec (valid s hs).1 fun a =>
      next (castModel M) s a fun t => (ofRat (pushWeights rest w t) : K)).2 a ha)
    have gap := next_gap valid hs ha (ih others)
    rw [attained]
    clear ih h attained others
    grind only

/-- The states where the backups must follow a shift of `h` on `C`: upwards if every action stays
in `C`, downwards if one of the cheapest does. -/
def pushSet (up : Bool) (h : Nat → Rat) (C : Nat → Bool) : List (Model Rat) → Nat → Bool
  | [], s => C s
  | M :: rest, s =>
    bif up then decide (∀ a < M.m s, Closed M (pushSet up h C rest) s a)
    else decide (∃ a < M.m s, Closed M (pushSet up h C rest) s a ∧
      M.r s a + next M s a (backups min rest h) = backups min (M :: rest) h s)

/-- `x` lies beyond `h` by at least `c`, in the given direction. -/
def Beyond (up : Bool) (c h x : K) : Prop := bif up then h + c ≤ x else x + c ≤ h

theorem backups_shift {n} {Ms : List (Model Rat)} (stages : ∀ M ∈ Ms, M.n = n ∧ Valid M) {up h} {C : Nat → Bool}
    {x : Nat → K} {c : K} (start : ∀ s < n, C s → Beyond up c (ofRat (h s)) (x s)) :
    ∀ s < n, pushSet up h C Ms s → Beyond up c (ofRat (backups min Ms h s)) (backups smaller (Ms.map castModel) x s) := by
  induction Ms with
  | nil => exact start
  | cons M rest ih =>
    obtain ⟨⟨rfl, valid⟩, others⟩ := List.forall_mem_cons.1 stages
    intro s hs inside
    obtain ⟨⟨b, hb, attained⟩, bound⟩ := least_spec (valid s hs).1 fun a =>
      ofRat (M.r s a) + next (castModel M) s a (backups smaller (rest.map castModel) x)
    cases up
    · obtain ⟨a, ha, closed, tight⟩ := of_decide_eq_true inside
      have moved := next_shift valid hs ha closed (ih others)
      replace bound := bound a ha
      rw [← tight]
      simp only [Beyond, cond_false, List.map_cons, backups, ofRat_add, ofRat_next]
      clear ih start others attained tight inside
      grind only
    · have moved := next_shift valid hs hb (of_decide_eq_true inside b hb) (ih others)
      have other := (least_spec (valid s hs).1 fun a =>
        ofRat (M.r s a) + next (castModel M) s a fun t => (ofRat (backups min rest h t) : K)).2 b hb
      simp only [Beyond, cond_true, List.map_cons, backups, ofRat_best ofRat_min, ofRat_add, ofRat_next, attained]
      clear ih start others attained bound inside
      grind only

/-- On the nonempty set `C`, each round moves the values by at least `ε` in one direction. -/
def Drifts (n : Nat) (Ms : List (Model Rat)) (up : Bool) (h : Nat → Rat) (C : Nat → Bool) (ε : Rat) : Prop :=
  0 < ε ∧ (∃ s < n, C s) ∧ ∀ s < n, C s → pushSet up h C Ms s ∧
    ε ≤ bif up then backups min Ms h s - h s else h s - backups min Ms h s
instance (n Ms up h C ε) : Decidable (Drifts n Ms up h C ε) := by unfold Drifts; infer_instance

theorem drift_diverges {n} {Ms : List (Model Rat)} (valid : ∀ M ∈ Ms, M.n = n ∧ Valid M) {up h C ε}
    (drifts : Drifts n Ms up h C ε) : ¬Converges (K := K) n (Ms.map castModel) := fun converges => by
  obtain ⟨pos, ⟨s, hs, inside⟩, step⟩ := drifts
  have far (k) : ∀ s < n, C s → Beyond (K := K) up (ofCount k * ofRat ε) (ofRat (h s))
      (iterate (backups smaller (Ms.map castModel)) (fun s => ofRat (h s)) k s) := by
    induction k with
    | zero =>
      intro s _ _
      simp only [Beyond, iterate, ofCount_zero, Lean.Grind.Semiring.zero_mul, Lean.Grind.Semiring.add_zero,
        Bool.cond_self, Std.le_refl]
    | succ k ih =>
      intro s hs inside
      have moved := backups_shift valid ih s hs (step s hs inside).1
      have gain := ofRat_le (K := K).2 (step s hs inside).2
      clear ih step valid converges
      cases up <;> simp only [Beyond, cond_true, cond_false, ofRat_sub, iterate, ofCount_succ] at moved gain ⊢ <;> grind only
  obtain ⟨l, tends⟩ := converges (fun s => ofRat (h s)) s hs
  obtain ⟨N, near⟩ := tends 1 Lean.Grind.OrderedRing.zero_lt_one
  obtain ⟨N', large⟩ := eventually_large (bif up then l + 1 - ofRat (h s) else ofRat (h s) + 1 - l) (ofRat_pos pos)
  replace far := far (N + N') s hs inside
  replace near := near (N + N') (by omega)
  replace large := large (N + N') (by omega)
  clear step valid converges tends
  cases up <;> simp only [Beyond, cond_true, cond_false] at far large near <;> grind only

/-- The vectors `x 0, ..., x (p - 1)` follow one another in a cycle, and the first two differ. -/
def Cycles (n : Nat) (Ms : List (Model Rat)) (x : Nat → Nat → Rat) (p : Nat) : Prop :=
  1 < p ∧ (∃ s < n, x 0 s ≠ x 1 s) ∧ ∀ i < p, ∀ s < n, backups min Ms (x i) s = x ((i + 1) % p) s
instance (n Ms x p) : Decidable (Cycles n Ms x p) := by unfold Cycles; infer_instance

theorem cycle_diverges {n} {Ms : List (Model Rat)} (valid : ∀ M ∈ Ms, M.n = n ∧ Valid M) {x p}
    (cycles : Cycles n Ms x p) : ¬Converges (K := K) n (Ms.map castModel) := fun converges => by
  obtain ⟨long, ⟨s, hs, differ⟩, step⟩ := cycles
  have mono (u v : Nat → K) (h : ∀ t < n, u t = v t) {s} (hs : s < n) :
      backups smaller (Ms.map castModel) u s ≤ backups smaller (Ms.map castModel) v s := by
    have := backups_shrink valid (fun _ => 0) u v 0 (Std.le_refl 0)
    simp only [Lean.Grind.Semiring.zero_mul, Lean.Grind.Semiring.add_zero] at this
    exact this (fun t ht => Std.le_of_eq (h t ht)) s hs
  have orbit (k) : ∀ s < n, iterate (backups smaller (Ms.map castModel)) (fun s => (ofRat (x 0 s) : K)) k s = ofRat (x (k % p) s) := by
    induction k with
    | zero => exact fun _ _ => by rw [Nat.zero_mod]; rfl
    | succ k ih =>
      intro s hs
      rw [← Nat.mod_add_mod, ← step _ (Nat.mod_lt _ (by omega)) s hs, ofRat_backups]
      exact Std.le_antisymm (mono _ _ ih hs) (mono _ _ (fun t ht => (ih t ht).symm) hs)
  obtain ⟨l, tends⟩ := converges (fun s => ofRat (x 0 s)) s hs
  have visits (i) (hi : i < p) : l = ofRat (x i s) := eq_of_often tends fun ε pos N =>
    ⟨i + p * N, Nat.le_add_left_of_le (Nat.le_mul_of_pos_left _ (by omega)), by
      simp only [orbit _ s hs, Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt hi, Lean.Grind.AddCommGroup.sub_self,
        Std.le_of_lt pos, and_self]⟩
  exact differ (ofRat_eq.1 ((visits 0 (by omega)).symm.trans (visits 1 long)))

/-- The witness begins with its kind and a number. Kind 0: a rate, then the fixed point and weights
that contract. Kinds 1 and -1: a drift up or down, then `h` and the set. Kind 2: a cycle. -/
def convergence (n : Nat) (Ms : List (Model Rat)) (W : List (List Rat)) : Option Bool :=
  if ∀ M ∈ Ms, M.n = n ∧ Valid M then
    if at2 W 0 0 = 0 then
      if (0 ≤ at2 W 0 1 ∧ at2 W 0 1 < 1) ∧ ∀ s < n, 0 < at2 W 2 s ∧
        pushWeights Ms (at2 W 2) s ≤ at2 W 0 1 * at2 W 2 s ∧ backups min Ms (at2 W 1) s = at2 W 1 s
      then some true else none
    else if at2 W 0 0 = 2 then if Cycles n Ms (at2 W.tail) W.tail.length then some false else none
    else if Drifts n Ms (at2 W 0 0 == 1) (at2 W 1) (at2 W 2 · == 1) (at2 W 0 1) then some false else none
  else none

theorem convergence_sound (n Ms W) : Sound (Converges (K := K) n (Ms.map castModel)) (convergence n Ms W) :=
  sound_if fun valid => sound_ite
    (fun _ => sound_if fun ok => sound_true fun guess s hs => by
      simp only [← ofRat_eq (K := K), ← ofRat_le (K := K), ← ofRat_lt (K := K), ofRat_mul, ofRat_backups,
        ofRat_zero, ofRat_one] at ok
      exact ⟨_, tendsTo_fixed ok.1 (fun s hs => (ok.2 s hs).1) (backups_shrink valid _)
        (fun s hs => (ok.2 s hs).2.1) (fun s hs => (ok.2 s hs).2.2) guess hs⟩)
    fun _ => sound_ite (fun _ => sound_if fun h => sound_false (cycle_diverges valid h))
      fun _ => sound_if fun h => sound_false (drift_diverges valid h)

/-- Value iteration for the costs `c` converges from every initial guess. -/
def IterationConverges (P : List (List (List K))) (c : List (List K)) : Prop :=
  Converges (model P c).n [model P c]

def IterationConverges_eval (witnesses : Witnesses) (P c) :=
  readModel P c fun M key => certify witnesses key (convergence M.n [M])

theorem IterationConverges_sound {witnesses} {P : List (List (List K))} {c : List (List K)} {p a}
    (hP : Sound P p) (hc : Sound c a) : Sound (IterationConverges P c) (IterationConverges_eval witnesses p a) :=
  sound_model hP hc fun M _ _ e => sound_certify fun W => by
    rw [IterationConverges, e]; exact convergence_sound M.n [M] W

/-- Iterating "the backup of `(P', c')`, then that of `(P, c)`" converges from every initial guess. -/
def AlternationConverges (P : List (List (List K))) (c : List (List K)) (P' : List (List (List K)))
    (c' : List (List K)) : Prop :=
  Converges (model P c).n [model P c, model P' c']

def AlternationConverges_eval (witnesses : Witnesses) (P c P' c') :=
  readModel P c fun M key => readModel P' c' fun M' key' => certify witnesses (key ++ key') (convergence M.n [M, M'])

theorem AlternationConverges_sound {witnesses} {P P' : List (List (List K))} {c c' : List (List K)} {p a p' a'}
    (hP : Sound P p) (hc : Sound c a) (hP' : Sound P' p') (hc' : Sound c' a') :
    Sound (AlternationConverges P c P' c') (AlternationConverges_eval witnesses p a p' a') :=
  sound_model hP hc fun M _ _ e => sound_model hP' hc' fun M' _ _ e' => sound_certify fun W => by
    rw [AlternationConverges, e, e']; exact convergence_sound M.n [M, M'] W
