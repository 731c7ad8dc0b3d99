/-- A natural number as an element of the field. -/
def ofCount (k : Nat) : K := ofRat k

theorem ofCount_zero : (ofCount 0 : K) = 0 := ofRat_zero

theorem ofCount_succ (k : Nat) : (ofCount (k + 1) : K) = ofCount k + 1 := by
  rw [ofCount, Rat.natCast_add, ofRat_add, ofRat_nat 1]; rfl

theorem ofCount_nonneg (k : Nat) : (0 : K) ≤ ofCount k := ofRat_nonneg Rat.natCast_nonneg

theorem eventually_large (B : K) {ε : K} (pos : 0 < ε) : ∃ N, ∀ k ≥ N, B < ofCount k * ε := by
  obtain ⟨N, h⟩ := OrderedField.archimedean (B * ε⁻¹)
  rw [Lean.Grind.Field.NormNum.natCast_eq] at h
  refine ⟨N + 1, fun k hk => (Lean.Grind.Field.IsOrdered.mul_inv_lt_iff_lt_mul _ _ pos).1 ?_⟩
  exact Std.lt_of_le_of_lt h (ofRat_lt.2 (Rat.natCast_lt_natCast.2 hk))

/-- The sequence `f` converges to `l`. -/
def TendsTo (f : Nat → K) (l : K) : Prop := ∀ ε > 0, ∃ N, ∀ k ≥ N, f k - l ≤ ε ∧ l - f k ≤ ε

/-- The limit of a convergent sequence. -/
def limit (f : Nat → K) : K := the (TendsTo f)

theorem eq_of_often {f : Nat → K} {l c : K} (h : TendsTo f l)
    (often : ∀ ε > 0, ∀ N, ∃ k ≥ N, f k - c ≤ ε ∧ c - f k ≤ ε) : l = c := by
  have close (ε : K) (pos : 0 < ε) : l - c ≤ 2 * ε ∧ c - l ≤ 2 * ε := by
    obtain ⟨N, hN⟩ := h ε pos
    obtain ⟨k, hk, near⟩ := often ε pos N
    have := hN k hk
    clear hN often
    grind only
  have a := close ((l - c) / 4)
  have b := close ((c - l) / 4)
  clear close often
  grind only

theorem limit_eq {f : Nat → K} {l : K} (h : TendsTo f l) : limit f = l :=
  the_eq h fun _ other => eq_of_often other fun ε pos N =>
    have ⟨N', hN⟩ := h ε pos
    ⟨N + N', by omega, hN _ (by omega)⟩

/-- If `f k` stays within `B` of `k * l`, then `f k / k` tends to `l`. -/
theorem tendsTo_mean {f : Nat → K} {l B : K} (h : ∀ k, f k - ofCount k * l ≤ B ∧ ofCount k * l - f k ≤ B) :
    TendsTo (fun k => f k / ofCount k) l := fun ε pos => by
  obtain ⟨N, hN⟩ := eventually_large B pos
  refine ⟨N + 1, fun k hk => ?_⟩
  have large := hN k (by omega)
  have near := h k
  have count : (0 : K) < ofCount k := ofRat_pos (Rat.natCast_pos.2 (by omega))
  have cancel := Lean.Grind.Field.div_mul_cancel (x := f k) (Std.ne_of_lt count).symm
  clear h hN
  dsimp only
  generalize f k / ofCount k = mean at *
  rw [← cancel] at near
  clear cancel
  constructor <;> apply (Lean.Grind.Field.IsOrdered.mul_le_mul_iff_of_pos_right count).1 <;> grind only

theorem pow_bounds {q : K} (hq : 0 ≤ q ∧ q < 1) (k : Nat) :
    0 ≤ q ^ k ∧ q ^ k ≤ 1 ∧ q ^ k * (ofCount k * (1 - q)) ≤ 1 - q ^ k := by
  induction k with
  | zero => rw [Lean.Grind.Semiring.pow_zero, ofCount_zero]; grind only
  | succ k ih =>
    rw [Lean.Grind.Semiring.pow_succ, ofCount_succ]
    generalize q ^ k = z at *
    have := mul_nonneg ih.1 hq.1
    have := mul_mono hq.1 ih.2.1
    have := mul_mono hq.1 ih.2.2
    have := mul_mono (c := 1 - q) (a := z * q) (b := 1) (by grind only) (by grind only)
    grind only

theorem eventually_small {q : K} (hq : 0 ≤ q ∧ q < 1) (C : K) {ε : K} (pos : 0 < ε) :
    ∃ N : Nat, ∀ k ≥ N, q ^ k * C ≤ ε := by
  obtain ⟨N, hN⟩ := eventually_large C (mul_pos (a := 1 - q) (by grind only) pos)
  refine ⟨N, fun k hk => ?_⟩
  obtain ⟨nonneg, _, rate⟩ := pow_bounds hq k
  have := mul_mono nonneg (Std.le_of_lt (hN k hk))
  have := mul_mono (Std.le_of_lt pos) rate
  have := mul_nonneg nonneg (Std.le_of_lt pos)
  clear hN
  generalize q ^ k = z at *
  grind only

/-- On the first `n` entries, `G` maps gaps of at most `c * w` to gaps of at most `c * w'`. -/
def Shrinks (n : Nat) (G : (Nat → K) → Nat → K) (w w' : Nat → K) : Prop :=
  ∀ x y c, 0 ≤ c → (∀ t < n, x t ≤ y t + c * w t) → ∀ s < n, G x s ≤ G y s + c * w' s

theorem exists_multiple {n : Nat} {w : Nat → K} (pos : ∀ s < n, 0 < w s) (f : Nat → K) :
    ∃ N, ∀ k ≥ N, ∀ s < n, f s < ofCount k * w s := by
  induction n with
  | zero => exact ⟨0, nofun⟩
  | succ n ih =>
    obtain ⟨N, hN⟩ := ih fun s hs => pos s (by omega)
    obtain ⟨N', last⟩ := eventually_large (f n) (pos n (by omega))
    refine ⟨N + N', fun k hk s hs => ?_⟩
    rcases Nat.lt_succ_iff_lt_or_eq.1 hs with hs | rfl
    · exact hN k (by omega) s hs
    · exact last k (by omega)

/-- The iterates of a contraction in a weighted maximum norm tend to its fixed point. -/
theorem tendsTo_fixed {n : Nat} {G : (Nat → K) → Nat → K} {w w' v : Nat → K} {q : K}
    (hq : 0 ≤ q ∧ q < 1) (pos : ∀ s < n, 0 < w s) (shrinks : Shrinks n G w w')
    (rate : ∀ s < n, w' s ≤ q * w s) (fixed : ∀ s < n, G v s = v s) (x : Nat → K) {s : Nat} (hs : s < n) :
    TendsTo (iterate G x · s) (v s) := by
  obtain ⟨N, up⟩ := exists_multiple pos fun s => x s - v s
  obtain ⟨N', down⟩ := exists_multiple pos fun s => v s - x s
  replace up := up (N + N') (by omega)
  replace down := down (N + N') (by omega)
  have nonneg := ofCount_nonneg (K := K) (N + N')
  generalize (ofCount (N + N') : K) = C at *
  have near (k) : ∀ s < n, iterate G x k s ≤ v s + q ^ k * C * w s ∧ v s ≤ iterate G x k s + q ^ k * C * w s := by
    induction k with
    | zero =>
      intro s hs
      have a := up s hs
      have b := down s hs
      rw [iterate, Lean.Grind.Semiring.pow_zero]
      grind only
    | succ k ih =>
      intro s hs
      have hc := mul_nonneg (pow_bounds hq k).1 nonneg
      have a := shrinks _ _ _ hc (fun t ht => (ih t ht).1) s hs
      have b := shrinks _ _ _ hc (fun t ht => (ih t ht).2) s hs
      have c := mul_mono hc (rate s hs)
      rw [fixed s hs] at a b
      rw [iterate, Lean.Grind.Semiring.pow_succ]
      clear ih up down fixed rate pos
      generalize q ^ k = z at *
      grind only
  intro ε hε
  obtain ⟨N, small⟩ := eventually_small hq (C * w s) hε
  refine ⟨N, fun k hk => ?_⟩
  have a := small k hk
  have b := near k s hs
  clear near small up down fixed rate pos
  generalize q ^ k = z at *
  grind only

/-- The least upper bound of a sequence, possibly `∞`. -/
def supremum (f : Nat → K) : Ext K :=
  the fun b => (∀ k, Ext.fin (f k) ≤ b) ∧ ∀ c, (∀ k, Ext.fin (f k) ≤ c) → b ≤ c

theorem supremum_eq {f : Nat → K} {b : Ext K} (upper : ∀ k, Ext.fin (f k) ≤ b)
    (least : ∀ c : K, (∀ k, f k ≤ c) → b ≤ .fin c) : supremum f = b := by
  have least' : ∀ c, (∀ k, Ext.fin (f k) ≤ c) → b ≤ c
    | .negInf, h => (h 0).elim
    | .fin c, h => least c h
    | .inf, _ => by cases b <;> trivial
  exact the_eq ⟨upper, least'⟩ fun c h => ext_antisymm.1 ⟨h.2 b upper, least' c h.1⟩
