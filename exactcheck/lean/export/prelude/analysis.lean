/-- `sqrt`, `exp` and `log`, with all that is assumed of them. Each fact is true of Mathlib's
`Real.sqrt`, `Real.exp` and `Real.log`; the last three give its values outside the usual domains. -/
class Analytic (K : Type) [OrderedField K] where
  sqrt : K → K
  exp : K → K
  log : K → K
  sqrt_nonneg : ∀ x, 0 ≤ sqrt x
  mul_self_sqrt : ∀ x, 0 ≤ x → sqrt x * sqrt x = x
  exp_add : ∀ x y, exp (x + y) = exp x * exp y
  add_one_le_exp : ∀ x, x + 1 ≤ exp x
  exp_log : ∀ x, 0 < x → exp (log x) = x
  sqrt_of_nonpos : ∀ x, x ≤ 0 → sqrt x = 0
  log_zero : log 0 = 0
  log_neg : ∀ x, log (-x) = log x

def sqrt [Analytic K] (x : K) : K := Analytic.sqrt x

def exp [Analytic K] (x : K) : K := Analytic.exp x

def log [Analytic K] (x : K) : K := Analytic.log x

theorem le_of_squares {x y : K} (hy : 0 ≤ y) (h : x * x ≤ y * y) : x ≤ y :=
  Std.not_lt.1 fun lt => by
    have := mul_pos (a := x - y) (b := x + y) (by grind only) (by grind only)
    grind only

def newton (n : Nat) : Nat → Nat → Nat
  | 0, x => x
  | fuel + 1, x => bif Nat.ble (x * x) n then x else newton n fuel ((x + n / x) / 2)

/-- A guess at bounds on the square root. It needs no proof, since `sqrt_eval` checks it. -/
def sqrtGuess (q : Rat) (up : Bool) : Rat :=
  let n := q.num.toNat * q.den * 4 ^ 128
  let root := newton n 64 (2 ^ (n.log2 / 2 + 1))
  mkRat (bif up && root * root != n then root + 1 else root : Nat) (q.den * 2 ^ 128)

def sqrtBetween (a : Box) (lo hi : Rat) : Option Box :=
  if (lo ≤ 0 ∨ lo * lo ≤ a.lo) ∧ 0 ≤ hi ∧ a.hi ≤ hi * hi then bounded lo hi else none

def sqrt_eval (total : Bool) (a : Option Box) : Option Box := a.bind fun a =>
  if total ∨ 0 ≤ a.lo then sqrtBetween a (sqrtGuess a.lo false) (sqrtGuess a.hi true) else none

theorem sqrt_sound [Analytic K] {total} {x : K} {a} (ha : Sound x a) :
    Sound (sqrt x) (sqrt_eval total a) :=
  sound_bind ha fun a ⟨above, below⟩ => sound_if fun _ => by
    generalize sqrtGuess a.lo false = lo, sqrtGuess a.hi true = hi
    refine sound_if fun h => sound_bounded ?_
    simp only [← ofRat_le (K := K), ofRat_mul, ofRat_zero] at h
    have nonneg := Analytic.sqrt_nonneg x
    have square : x ≤ Analytic.sqrt x * Analytic.sqrt x := by
      rcases Std.le_total (a := 0) (b := x) with hx | hx
      · exact Std.le_of_eq (Analytic.mul_self_sqrt x hx).symm
      · exact Std.le_trans hx (mul_nonneg nonneg nonneg)
    constructor
    · rcases h.1 with h | h
      · exact Std.le_trans h nonneg
      · exact le_of_squares nonneg (Std.le_trans h (Std.le_trans above square))
    · rcases Std.le_total (a := 0) (b := x) with hx | hx
      · apply le_of_squares h.2.1
        rw [sqrt, Analytic.mul_self_sqrt x hx]
        exact Std.le_trans below h.2.2
      · rw [sqrt, Analytic.sqrt_of_nonpos x hx]
        exact h.2.1

theorem exp_mul_exp_neg [Analytic K] (x : K) : exp x * exp (-x) = 1 := by
  have h := Analytic.exp_add (0 : K) 0
  have one := Analytic.add_one_le_exp (0 : K)
  rw [exp, exp, ← Analytic.exp_add, show x + -x = 0 by grind only]
  rw [Lean.Grind.Semiring.add_zero] at h
  have := Lean.Grind.Field.of_mul_eq_zero (a := Analytic.exp (0 : K)) (b := Analytic.exp 0 - 1) (by grind only)
  grind only

theorem exp_pos [Analytic K] (x : K) : 0 < exp x := by
  have h := Lean.Grind.OrderedRing.mul_pos_iff (a := exp x) (b := exp (-x))
  rw [exp_mul_exp_neg] at h
  have : x + 1 ≤ exp x := Analytic.add_one_le_exp x
  have : -x + 1 ≤ exp (-x) := Analytic.add_one_le_exp (-x)
  grind only

theorem exp_le [Analytic K] {x y : K} : exp x ≤ exp y ↔ x ≤ y := by
  have gap (x y : K) : exp x * (y - x) ≤ exp y - exp x := by
    have := mul_mono (Std.le_of_lt (exp_pos x)) (Analytic.add_one_le_exp (y - x))
    rw [exp, ← Analytic.exp_add, show x + (y - x) = y by grind only] at this
    unfold exp; grind only
  constructor
  · refine fun h => Std.not_lt.1 fun lt => ?_
    have := mul_pos (exp_pos y) (b := x - y) (by grind only)
    have := gap y x
    grind only
  · intro h
    have := mul_nonneg (Std.le_of_lt (exp_pos x)) (b := y - x) (by grind only)
    have := gap x y
    grind only

/-- `(1 + y) ^ (2 ^ k)` by repeated squaring, in units of `1 / scale`, rounded down. -/
def squarings (scale : Nat) (y : Rat) : Nat → Nat
  | 0 => ((y + 1) * scale).floor.toNat
  | k + 1 => squarings scale y k ^ 2 / scale

theorem squarings_le [Analytic K] {scale : Nat} (pos : 0 < scale) (y : Rat) (k : Nat) :
    (ofRat (squarings scale y k) : K) ≤ ofRat scale * exp (ofRat (2 ^ k * y)) := by
  have unit : (0 : K) < ofRat scale := ofRat_pos (Rat.natCast_pos.2 pos)
  induction k with
  | zero =>
    rw [squarings, Rat.pow_zero, Rat.one_mul]
    by_cases h : 0 ≤ ((y + 1) * scale).floor
    · rw [← Rat.intCast_natCast, Int.toNat_of_nonneg h]
      refine Std.le_trans (ofRat_le.2 (Rat.floor_le _)) ?_
      rw [Rat.mul_comm, ofRat_mul, ofRat_add, ofRat_one]
      exact mul_mono (Std.le_of_lt unit) (Analytic.add_one_le_exp _)
    · rw [Int.toNat_of_nonpos (by omega), ofRat_nat 0]
      exact Std.le_of_lt (mul_pos unit (exp_pos _))
  | succ k ih =>
    rw [squarings, show 2 ^ (k + 1) * y = 2 ^ k * y + 2 ^ k * y by grind only, ofRat_add, exp,
      Analytic.exp_add, Nat.pow_two]
    generalize squarings scale y k = a at *
    have round := ofRat_le (K := K).2 (Rat.natCast_le_natCast.2 (Nat.mul_div_le (a * a) scale))
    rw [Rat.natCast_mul, Rat.natCast_mul, ofRat_mul, ofRat_mul] at round
    have nonneg : (0 : K) ≤ ofRat a := ofRat_nonneg Rat.natCast_nonneg
    have left := mul_mono nonneg ih
    have right := mul_mono (Std.le_trans nonneg ih) ih
    apply (Lean.Grind.Field.IsOrdered.mul_le_mul_iff_of_pos_left unit).1
    unfold exp at left right
    generalize (ofRat a : K) = a', (ofRat scale : K) = s, (ofRat (a * a / scale : Nat) : K) = r,
      Analytic.exp (ofRat (2 ^ k * y) : K) = e at *
    grind only

def expWithin (scale halvings : Nat) (y : Rat) : Rat :=
  (squarings scale (y / 2 ^ halvings) halvings : Nat) / (scale : Rat)

theorem expWithin_le [Analytic K] {scale} (pos : 0 < scale) (k y) :
    (ofRat (expWithin scale k y) : K) ≤ exp (ofRat y) := by
  have h := squarings_le (K := K) pos (y / 2 ^ k) k
  have unit : (0 : K) < ofRat _ := ofRat_pos (Rat.natCast_pos.2 pos)
  rw [Rat.mul_comm, Rat.div_mul_cancel (Rat.ne_of_gt (Rat.pow_pos (by decide +kernel)))] at h
  apply (Lean.Grind.Field.IsOrdered.mul_le_mul_iff_of_pos_right unit).1
  rwa [expWithin, ofRat_div, Lean.Grind.Field.div_mul_cancel (Std.ne_of_lt unit).symm,
    Lean.Grind.CommSemiring.mul_comm]

def expBelow (y : Rat) : Rat := expWithin (2 ^ (288 + 2 * (-y).floor.toNat)) 128 y

theorem expBelow_le [Analytic K] (y : Rat) : (ofRat (expBelow y) : K) ≤ exp (ofRat y) :=
  expWithin_le (Nat.two_pow_pos _) _ _

theorem exp_le_above [Analytic K] {y : Rat} (h : 0 < expBelow (-y)) :
    exp (ofRat y : K) ≤ ofRat (expBelow (-y))⁻¹ := by
  rw [Lean.Grind.Field.eq_inv_of_mul_eq_one (exp_mul_exp_neg (ofRat y : K)), ofRat_inv, ← ofRat_neg]
  exact inv_anti (expBelow_le _) (.inl (ofRat_pos h))

def exp_eval (a : Option Box) : Option Box := a.bind fun a =>
  if 0 < expBelow (-a.hi) then bounded (expBelow a.lo) (expBelow (-a.hi))⁻¹ else none

theorem exp_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (exp x) (exp_eval a) :=
  sound_bind ha fun _ ha => sound_if fun h => sound_bounded
    ⟨Std.le_trans (expBelow_le _) (exp_le.2 ha.1), Std.le_trans (exp_le.2 ha.2) (exp_le_above h)⟩

/-- `2 ^ 128 * log (a / b)` for `b ≤ a ≤ 4 * b`, nearly, by the series of `2 * artanh`. -/
def logSeries (a b : Nat) : Nat :=
  let z := (a - b) * 2 ^ 128 / (a + b)
  2 * z * (List.range 88).foldr (fun k rest => 2 ^ 128 / (2 * k + 1) + rest * z ^ 2 / 4 ^ 128) 0 / 2 ^ 128

/-- A guess at bounds on the logarithm. It needs no proof, since `log_eval` checks it. -/
def logGuess (q : Rat) (slack : Int) : Rat :=
  let a := q.num.toNat
  let shift : Int := a.log2 - q.den.log2 - 1
  if q = 1 then 0
  else mkRat (shift * logSeries 2 1 + logSeries (a * 2 ^ (q.den.log2 + 1)) (q.den * 2 ^ a.log2) + slack) (2 ^ 128)

def logBetween (a : Box) (lo hi : Rat) : Option Box :=
  if 0 < a.lo ∧ 0 < expBelow (-lo) ∧ (expBelow (-lo))⁻¹ ≤ a.lo ∧ a.hi ≤ expBelow hi then bounded lo hi
  else none

def positiveLog (a : Option Box) : Option Box :=
  a.bind fun a => logBetween a (logGuess a.lo (-2 ^ 28)) (logGuess a.hi (2 ^ 28))

theorem positiveLog_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (log x) (positiveLog a) :=
  sound_bind ha fun a ha => sound_if fun ⟨pos, proper, lo, hi⟩ => sound_bounded (by
    have e : exp (log x) = x := Analytic.exp_log x (Std.lt_of_lt_of_le (ofRat_pos pos) ha.1)
    constructor <;> apply exp_le.1 <;> rw [e]
    · exact Std.le_trans (exp_le_above proper) (Std.le_trans (ofRat_le.2 lo) ha.1)
    · exact Std.le_trans ha.2 (Std.le_trans (ofRat_le.2 hi) (expBelow_le _)))

def log_eval (total : Bool) (a : Option Box) : Option Box :=
  if total then
    choose_eval (eq_eval a (numeral_eval 0)) (numeral_eval 0)
      (choose_eval (le_eval a (numeral_eval 0)) (positiveLog (neg_eval a)) (positiveLog a))
  else positiveLog a

theorem log_sound [Analytic K] {total} {x : K} {a} (ha : Sound x a) :
    Sound (log x) (log_eval total a) :=
  sound_ite
    (fun _ => sound_cases (eq_sound ha (numeral_sound (n := 0)))
      (fun h => by rw [h, log, Analytic.log_zero]; exact numeral_sound)
      fun _ => sound_cases (le_sound ha (numeral_sound (n := 0)))
        (fun _ => by rw [log, ← Analytic.log_neg]; exact positiveLog_sound (neg_sound ha))
        fun _ => positiveLog_sound ha)
    fun _ => positiveLog_sound ha
