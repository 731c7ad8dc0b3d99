/-- Entry `(i, j)` of the identity matrix. -/
def delta [OfNat α 0] [OfNat α 1] (i j : Nat) : α := if i = j then 1 else 0

theorem ofRat_delta (i j : Nat) : (ofRat (delta i j) : K) = delta i j := by
  unfold delta; split
  · exact ofRat_one
  · exact ofRat_zero

/-- Entry `j` of the row vector `x` times the matrix `A`. -/
def rowMul [Add α] [Mul α] [OfNat α 0] (n : Nat) (x : Nat → α) (A : Nat → Nat → α) (j : Nat) : α :=
  sumTo n fun i => x i * A i j

theorem ofRat_rowMul (n x A j) :
    (ofRat (rowMul n x A j) : K) = rowMul n (fun i => ofRat (x i)) (fun i j => ofRat (A i j)) j := by
  simp only [rowMul, ofRat_sum, ofRat_mul]

theorem sum_assoc (m n : Nat) (x y : Nat → K) (A : Nat → Nat → K) :
    sumTo n (fun j => rowMul m x A j * y j) = sumTo m fun i => x i * sumTo n fun j => A i j * y j := by
  induction m with
  | zero => simp only [rowMul, sumTo, Lean.Grind.Semiring.zero_mul, sum_zero]
  | succ m ih =>
    rw [sumTo, ← ih, ← sum_scale, ← sum_add]
    exact sum_congr fun j _ => by simp only [rowMul, sumTo]; grind only

theorem rowMul_delta {n l : Nat} (x : Nat → K) : rowMul n x delta l = if l < n then x l else 0 := by
  induction n with
  | zero => rfl
  | succ n ih => rw [rowMul, sumTo, ← rowMul, ih, delta]; grind only

/-- If `B` is a right inverse of `A`, then `x A = y` has no solution but `y B`. -/
theorem solution_unique {n l : Nat} {x y : Nat → K} {A B : Nat → Nat → K} (hl : l < n)
    (inverse : ∀ i < n, ∀ j < n, rowMul n (A i) B j = delta i j) (h : ∀ j < n, rowMul n x A j = y j) :
    x l = rowMul n y B l := by
  rw [rowMul, ← sum_congr fun j hj => congrArg (· * B j l) (h j hj), sum_assoc]
  exact ((rowMul_delta x).trans (if_pos hl)).symm.trans
    (sum_congr fun i hi => congrArg _ (inverse i hi l hl).symm)

def IsInverse [Add α] [Mul α] [OfNat α 0] [OfNat α 1] (n : Nat) (A B : Nat → Nat → α) : Prop :=
  ∀ i < n, ∀ j < n, rowMul n (A i) B j = delta i j ∧ rowMul n (B i) A j = delta i j

/-- The inverse of a square matrix; as in Mathlib, 0 if there is none. -/
def matrixInverse (A : List (List K)) : List (List K) :=
  tabulate A.length fun i => tabulate A.length fun j =>
    if h : ∃ B, IsInverse A.length (at2 A) B then h.choose i j else 0

/-- The witness is the inverse, or a nonzero row vector `x` with `x A = 0`. -/
def matrixInverse_eval (total : Bool) (witnesses : Witnesses) (A : Option (List (List Box))) :=
  (readMatrix A).bind fun A => certify witnesses A.flatten fun W =>
    let n := A.length
    if ∀ i < n, ∀ j < n, rowMul n (at2 A i) (at2 W) j = delta i j ∧ rowMul n (at2 W i) (at2 A) j = delta i j
    then some (tabulate n fun i => exactVector n (at2 W i))
    else if total ∧ (∃ l < n, at2 W 0 l ≠ 0) ∧ ∀ j < n, rowMul n (at2 W 0) (at2 A) j = 0
    then some (tabulate n fun _ => exactVector n fun _ => 0)
    else none

theorem matrixInverse_sound {total witnesses} {A : List (List K)} {a} (h : Sound A a) :
    Sound (matrixInverse A) (matrixInverse_eval total witnesses a) :=
  sound_matrix h fun Q e => sound_certify fun W => by
    rw [matrixInverse, e, List.length_map, at2_ofRat]
    refine sound_ite (fun ok => ?_) fun _ => sound_if fun ⟨_, ⟨l, hl, nonzero⟩, null⟩ => ?_
    all_goals refine sound_some (rel_tabulate fun i hi => rel_vector fun j hj => ?_)
    · simp only [← ofRat_eq (K := K), ofRat_rowMul, ofRat_delta] at ok
      have found : ∃ B, IsInverse Q.length (fun i j => (ofRat (at2 Q i j) : K)) B := ⟨_, ok⟩
      have right := fun i hi j hj => (ok i hi j hj).1
      rw [dif_pos found, solution_unique hj right fun k hk => (found.choose_spec i hi k hk).2]
      exact (solution_unique hj right fun k hk => (ok i hi k hk).2).symm
    · simp only [← ofRat_eq (K := K), ofRat_rowMul, ofRat_zero, ne_eq] at null nonzero
      rw [ofRat_zero, dif_neg]
      refine fun ⟨B, hB⟩ => nonzero ?_
      rw [solution_unique hl (fun i hi j hj => (hB i hi j hj).1) null]
      simp only [rowMul, Lean.Grind.Semiring.zero_mul, sum_zero]

/-- The determinant of the leading `n` by `n` block, by expansion along the first row. -/
def laplace [Add α] [Mul α] [Neg α] [OfNat α 0] [OfNat α 1] : Nat → (Nat → Nat → α) → α
  | 0, _ => 1
  | n + 1, A => sumTo (n + 1) fun j =>
    (if j % 2 = 0 then A 0 j else -A 0 j) * laplace n fun i k => A (i + 1) (if k < j then k else k + 1)

def determinant (A : List (List K)) : K := laplace A.length (at2 A)

def determinant_eval (A : Option (List (List Box))) : Option Box :=
  (readMatrix A).bind fun A => some (.exact (laplace A.length (at2 A)))

theorem determinant_sound {A : List (List K)} {a} (h : Sound A a) :
    Sound (determinant A) (determinant_eval a) :=
  sound_matrix h fun Q e => sound_exact (by
    rw [determinant, e, List.length_map, at2_ofRat]
    generalize at2 Q = f
    induction Q.length generalizing f with
    | zero => exact ofRat_one.symm
    | succ n ih => simp only [laplace, ofRat_sum, ofRat_mul, apply_ite ofRat, ofRat_neg, ih])

def IsStationary (P : List (List K)) (μ : Nat → K) : Prop :=
  (∀ s < P.length, 0 ≤ μ s) ∧ sumTo P.length μ = 1 ∧ ∀ t < P.length, rowMul P.length μ (at2 P) t = μ t

/-- The stationary distribution of a chain, if it has exactly one. -/
def stationaryLaw (P : List (List K)) : List K :=
  the fun μ => μ.length = P.length ∧ IsStationary P (at1 μ)

/-- The witness is the distribution, then the rows of the inverse of `I - P + 1`, where `1` is the
matrix of ones. Every stationary `μ` solves `μ (I - P + 1) = (1, ..., 1)`, so there is no other. -/
def stationaryLaw_eval (witnesses : Witnesses) (P : Option (List (List Box))) :=
  (readMatrix P).bind fun P => certify witnesses P.flatten fun W =>
    let n := P.length
    if ((∀ s < n, 0 ≤ at2 W 0 s) ∧ sumTo n (at2 W 0) = 1 ∧ ∀ t < n, rowMul n (at2 W 0) (at2 P) t = at2 W 0 t) ∧
      ∀ i < n, ∀ j < n, rowMul n (fun k => delta i k - at2 P i k + 1) (fun k => at2 W (k + 1)) j = delta i j
    then some (exactVector n (at2 W 0)) else none

theorem the_tabulate {n : Nat} {p : (Nat → K) → Prop} {f : Nat → K}
    (h : ∀ g, p g ↔ ∀ i < n, g i = f i) : the (fun v => v.length = n ∧ p (at1 v)) = tabulate n f := by
  have length : (tabulate n f).length = n := (List.length_map _).trans List.length_range
  have read (v : List K) (i : Nat) (hi : i < v.length) : at1 v i = v[i] := (List.getElem_eq_getD 0).symm
  have value (i : Nat) (hi : i < (tabulate n f).length) : (tabulate n f)[i] = f i := by
    simp only [tabulate, List.getElem_map, List.getElem_range]
  refine the_eq ⟨length, (h _).2 fun i hi => (read _ i (length.symm ▸ hi)).trans (value ..)⟩ fun v ⟨size, hv⟩ => ?_
  refine List.ext_getElem (size.trans length.symm) fun i hi _ => ?_
  rw [value, ← read, (h _).1 hv i (size ▸ hi)]

theorem stationaryLaw_sound {witnesses} {P : List (List K)} {a} (h : Sound P a) :
    Sound (stationaryLaw P) (stationaryLaw_eval witnesses a) :=
  sound_matrix h fun Q e => sound_certify fun W => sound_if fun ⟨law, inverse⟩ => by
    simp only [← ofRat_eq (K := K), ← ofRat_le (K := K), ofRat_rowMul, ofRat_delta, ofRat_sum, ofRat_add,
      ofRat_sub, ofRat_zero, ofRat_one] at law inverse
    rw [stationaryLaw, the_tabulate (f := fun s => ofRat (at2 W 0 s))]
    · rw [e, List.length_map]; exact sound_some (rel_vector fun _ _ => rfl)
    intro μ
    rw [IsStationary, e, List.length_map, at2_ofRat]
    have solves (μ : Nat → K) (mass : sumTo Q.length μ = 1)
        (fixed : ∀ t < Q.length, rowMul Q.length μ (fun i j => ofRat (at2 Q i j)) t = μ t) {l} (hl : l < Q.length) :=
      solution_unique (x := μ) (y := fun _ => 1) hl inverse fun j hj => by
        have unit := (rowMul_delta μ).trans (if_pos hj)
        have := fixed j hj
        rw [rowMul, sum_congr (g := fun i => μ i * delta i j + -1 * (μ i * ofRat (at2 Q i j)) + μ i)
          (fun _ _ => by grind only), sum_add, sum_add, sum_scale]
        unfold rowMul at unit this
        rw [unit, this, mass]; grind only
    constructor
    · exact fun h l hl => (solves μ h.2.1 h.2.2 hl).trans (solves _ law.2.1 law.2.2 hl).symm
    · refine fun same => ⟨fun s hs => same s hs ▸ law.1 s hs, (sum_congr same).trans law.2.1, fun t ht => ?_⟩
      rw [same t ht, ← law.2.2 t ht]
      exact sum_congr fun i hi => by rw [same i hi]

/-- The quadratic form of a square matrix is nowhere negative. -/
def NonnegativeForm (A : List (List K)) : Prop :=
  ∀ v : Nat → K, 0 ≤ sumTo A.length fun j => rowMul A.length v (at2 A) j * v j

/-- The witness is a vector with a negative form, or `d ≥ 0` and then the rows of `L` with `A = Lᵀ diag(d) L`. -/
def NonnegativeForm_eval (witnesses : Witnesses) (A : Option (List (List Box))) : Option Bool :=
  (readMatrix A).bind fun A => certify witnesses A.flatten fun W =>
    let n := A.length
    if sumTo n (fun j => rowMul n (at2 W 0) (at2 A) j * at2 W 0 j) < 0 then some false
    else if (∀ k < n, 0 ≤ at2 W 0 k) ∧ ∀ i < n, ∀ j < n,
      at2 A i j = sumTo n fun k => at2 W (k + 1) i * (at2 W 0 k * at2 W (k + 1) j) then some true
    else none

theorem NonnegativeForm_sound {witnesses} {A : List (List K)} {a} (h : Sound A a) :
    Sound (NonnegativeForm A) (NonnegativeForm_eval witnesses a) :=
  sound_matrix h fun Q e => sound_certify fun W => by
    rw [NonnegativeForm, e, List.length_map, at2_ofRat]
    refine sound_ite (fun neg => sound_false fun h => ?_) fun _ => sound_if fun ⟨pos, split⟩ => sound_true fun v => ?_
    · simp only [← ofRat_lt (K := K), ofRat_sum, ofRat_mul, ofRat_rowMul, ofRat_zero] at neg
      exact Std.not_le.2 neg (h _)
    simp only [← ofRat_eq (K := K), ofRat_sum, ofRat_mul] at split
    let L (k i : Nat) : K := ofRat (at2 W (k + 1) i)
    let u := rowMul Q.length v fun i k => L k i
    have row : ∀ j < Q.length, rowMul Q.length v (fun i j => ofRat (at2 Q i j)) j
        = rowMul Q.length u (fun k j => ofRat (at2 W 0 k) * L k j) j := fun j hj =>
      (sum_congr fun i hi => congrArg _ (split i hi j hj)).trans (sum_assoc ..).symm
    rw [sum_congr fun j hj => congrArg (· * v j) (row j hj), sum_assoc]
    refine Std.le_trans (Std.le_of_eq (sum_zero _).symm) (sum_mono fun k hk => ?_)
    rw [sum_congr (g := fun j => ofRat (at2 W 0 k) * (v j * L k j)) (fun _ _ => by grind only), sum_scale]
    have := mul_nonneg (ofRat_nonneg (pos k hk)) (Lean.Grind.OrderedRing.sq_nonneg (a := u k))
    show 0 ≤ u k * (_ * u k)
    grind only

/-- The rows, who maximise, can secure `v` by a mixed strategy, and the columns can hold them to it. -/
def IsGameValue (A : List (List K)) (v : K) : Prop :=
  let m := A.length
  let n := (A.getD 0 []).length
  ∃ x y : Nat → K, (sumTo m x = 1 ∧ ∀ i < m, 0 ≤ x i ∧ sumTo n (fun j => at2 A i j * y j) ≤ v) ∧
    sumTo n y = 1 ∧ ∀ j < n, 0 ≤ y j ∧ v ≤ rowMul m x (at2 A) j

def gameValue (A : List (List K)) : K := the (IsGameValue A)

theorem game_duality {A : List (List K)} {u v : K} (hu : IsGameValue A u) (hv : IsGameValue A v) : u ≤ v := by
  obtain ⟨x, _, ⟨massX, rows⟩, _, secured⟩ := hu
  obtain ⟨_, y, ⟨_, held⟩, massY, columns⟩ := hv
  have low := sum_mono fun j hj => Lean.Grind.OrderedRing.mul_le_mul_of_nonneg_right (secured j hj).2 (columns j hj).1
  have high := sum_mono fun i hi => mul_mono (rows i hi).1 (held i hi).2
  rw [sum_assoc, sum_scale, massY, Lean.Grind.Semiring.mul_one] at low
  simp only [Lean.Grind.CommSemiring.mul_comm _ v] at high
  rw [sum_scale, massX, Lean.Grind.Semiring.mul_one] at high
  exact Std.le_trans low high

/-- The witness is the two strategies and the value. -/
def gameValue_eval (witnesses : Witnesses) (A : Option (List (List Box))) : Option Box :=
  (readMatrix A).bind fun A => certify witnesses A.flatten fun W =>
    let m := A.length
    let n := (A.getD 0 []).length
    if (sumTo m (at2 W 0) = 1 ∧ ∀ i < m, 0 ≤ at2 W 0 i ∧ sumTo n (fun j => at2 A i j * at2 W 1 j) ≤ at2 W 2 0) ∧
      sumTo n (at2 W 1) = 1 ∧ ∀ j < n, 0 ≤ at2 W 1 j ∧ at2 W 2 0 ≤ rowMul m (at2 W 0) (at2 A) j
    then some (.exact (at2 W 2 0)) else none

theorem gameValue_sound {witnesses} {A : List (List K)} {a} (h : Sound A a) :
    Sound (gameValue A) (gameValue_eval witnesses a) :=
  sound_matrix h fun Q e => sound_certify fun W => sound_if fun ok => sound_exact (by
    simp only [← ofRat_eq (K := K), ← ofRat_le (K := K), ofRat_rowMul, ofRat_sum, ofRat_mul, ofRat_zero, ofRat_one] at ok
    have value : IsGameValue A (ofRat (at2 W 2 0)) := by
      simp only [IsGameValue, e, at2_ofRat, getD_map _ Q 0 List.map_nil, List.length_map]
      exact ⟨_, _, ok⟩
    exact the_eq value fun _ other => Std.le_antisymm (game_duality other value) (game_duality value other))
