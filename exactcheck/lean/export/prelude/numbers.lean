/-- What is known of a number: its rational value, or rational bounds. -/
inductive Box where
  | exact (q : Rat)
  | between (lo hi : Rat)
def Box.lo : Box → Rat | .exact q => q | .between lo _ => lo
def Box.hi : Box → Rat | .exact q => q | .between _ hi => hi
instance : Approx K Box := ⟨fun x b => ofRat b.lo ≤ x ∧ x ≤ ofRat b.hi⟩

theorem eq_of_exact {x : K} {q : Rat} (h : Approx.rel x (Box.exact q)) : x = ofRat q :=
  Std.le_antisymm h.2 h.1

theorem sound_exact {x : K} {q : Rat} (h : x = ofRat q) : Sound x (some (Box.exact q)) :=
  sound_some ⟨Std.le_of_eq h.symm, Std.le_of_eq h⟩

def bounded (lo hi : Rat) : Option Box := if lo = hi then some (.exact lo) else some (.between lo hi)

theorem sound_bounded {x : K} {lo hi : Rat} (h : ofRat lo ≤ x ∧ x ≤ ofRat hi) :
    Sound x (bounded lo hi) :=
  sound_ite (fun e => sound_some (by subst e; exact h)) fun _ => sound_some h

/-- Apply `f` to two exact numbers, and `g` in every other case. -/
def combine (f : Rat → Rat → Rat) (g : Box → Box → Option Box) (a b : Option Box) : Option Box :=
  a.bind fun a => b.bind fun b =>
    match a, b with
    | .exact p, .exact q => some (.exact (f p q))
    | a, b => g a b

theorem sound_combine {x y z : K} {a b f g} (ha : Sound x a) (hb : Sound y b)
    (hf : ∀ p q, x = ofRat p → y = ofRat q → z = ofRat (f p q))
    (hg : ∀ a b : Box, ofRat a.lo ≤ x ∧ x ≤ ofRat a.hi → ofRat b.lo ≤ y ∧ y ≤ ofRat b.hi →
      Sound z (g a b)) : Sound z (combine f g a b) :=
  sound_bind ha fun a ha => sound_bind hb fun b hb => by
    split
    · exact sound_exact (hf _ _ (eq_of_exact ha) (eq_of_exact hb))
    · exact hg _ _ ha hb

def numeral_eval (n : Nat) : Option Box := some (.exact n)

theorem numeral_sound {n : Nat} : Sound (OfNat.ofNat n : K) (numeral_eval n) :=
  sound_exact (ofRat_nat n).symm

def ofInt_eval (a : Option Int) : Option Box := a.bind fun a => some (.exact a)

theorem ofInt_sound {n : Int} {a} (h : Sound n a) : Sound (ofInt n : K) (ofInt_eval a) :=
  sound_int h (sound_exact rfl)

def add_eval := combine (· + ·) fun a b => bounded (a.lo + b.lo) (a.hi + b.hi)

theorem add_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x + y) (add_eval a b) :=
  sound_combine ha hb (fun p q hx hy => by rw [hx, hy, ofRat_add])
    fun a b ha hb => sound_bounded (by simp only [ofRat_add]; grind only)

def sub_eval := combine (· - ·) fun a b => bounded (a.lo - b.hi) (a.hi - b.lo)

theorem sub_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x - y) (sub_eval a b) :=
  sound_combine ha hb (fun p q hx hy => by rw [hx, hy, ofRat_sub])
    fun a b ha hb => sound_bounded (by simp only [ofRat_sub]; grind only)

def neg_eval := sub_eval (numeral_eval 0)

theorem neg_sound {x : K} {a} (ha : Sound x a) : Sound (-x) (neg_eval a) :=
  (by grind only : 0 - x = -x) ▸ sub_sound (numeral_sound (n := 0)) ha

theorem ofRat_min (a b : Rat) : (ofRat (min a b) : K) = smaller (ofRat a) (ofRat b) := by
  simp only [smaller, ofRat_le, Rat.min_def]
  split <;> rfl

theorem ofRat_max (a b : Rat) : (ofRat (max a b) : K) = larger (ofRat a) (ofRat b) := by
  simp only [larger, ofRat_le, Rat.max_def]
  split <;> rfl

theorem smaller_mono {a b c d : K} (h : a ≤ c) (h' : b ≤ d) : smaller a b ≤ smaller c d := by
  unfold smaller; grind only

theorem larger_mono {a b c d : K} (h : a ≤ c) (h' : b ≤ d) : larger a b ≤ larger c d := by
  unfold larger; grind only

theorem scale_bounds {a b x : K} (c : K) (h : a ≤ x ∧ x ≤ b) :
    smaller (c * a) (c * b) ≤ c * x ∧ c * x ≤ larger (c * a) (c * b) := by
  unfold smaller larger
  rcases Std.le_total (a := 0) (b := c) with hc | hc
  · have := mul_mono hc h.1
    have := mul_mono hc h.2
    grind only
  · have := Lean.Grind.OrderedRing.mul_le_mul_of_nonpos_left h.1 hc
    have := Lean.Grind.OrderedRing.mul_le_mul_of_nonpos_left h.2 hc
    grind only

def mul_eval := combine (· * ·) fun a b =>
  bounded (min (min (a.lo * b.lo) (a.lo * b.hi)) (min (a.hi * b.lo) (a.hi * b.hi)))
    (max (max (a.lo * b.lo) (a.lo * b.hi)) (max (a.hi * b.lo) (a.hi * b.hi)))

theorem mul_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x * y) (mul_eval a b) :=
  sound_combine ha hb (fun p q hx hy => by rw [hx, hy, ofRat_mul])
    fun a b ha hb => sound_bounded (by
      have lo := scale_bounds (ofRat a.lo) hb
      have hi := scale_bounds (ofRat a.hi) hb
      have h := scale_bounds y ha
      simp only [Lean.Grind.CommSemiring.mul_comm y] at h
      simp only [ofRat_min, ofRat_max, ofRat_mul]
      exact ⟨Std.le_trans (smaller_mono lo.1 hi.1) h.1, Std.le_trans h.2 (larger_mono lo.2 hi.2)⟩)

theorem inv_anti {x y : K} (h : x ≤ y) (sign : 0 < x ∨ y < 0) : y⁻¹ ≤ x⁻¹ := by
  have : 0 < x * y := Lean.Grind.OrderedRing.mul_pos_iff.2 (by grind only)
  have hx := Lean.Grind.Field.mul_inv_cancel (a := x) (by grind only)
  have hy := Lean.Grind.Field.mul_inv_cancel (a := y) (by grind only)
  apply (Lean.Grind.Field.IsOrdered.mul_le_mul_iff_of_pos_left this).1
  rwa [show x * y * y⁻¹ = x by grind only, show x * y * x⁻¹ = y by grind only]

/-- With `total`, the reciprocal of 0 is 0; without, it has no value. -/
def inv_eval (total : Bool) (a : Option Box) : Option Box := a.bind fun
  | .exact q => if total ∨ q ≠ 0 then some (.exact q⁻¹) else none
  | .between lo hi => if 0 < lo ∨ hi < 0 then bounded hi⁻¹ lo⁻¹ else none

theorem inv_sound {total} {x : K} {a} (ha : Sound x a) : Sound x⁻¹ (inv_eval total a) :=
  sound_bind ha fun
    | .exact q, h => sound_if fun _ => sound_exact (by rw [eq_of_exact h, ofRat_inv])
    | .between lo hi, (h : ofRat lo ≤ x ∧ x ≤ ofRat hi) => sound_if fun sign => sound_bounded (by
      simp only [← ofRat_lt (K := K), ofRat_zero] at sign
      rw [ofRat_inv, ofRat_inv]
      exact ⟨inv_anti h.2 (by grind only), inv_anti h.1 (by grind only)⟩)

def div_eval (total : Bool) (a b : Option Box) := mul_eval a (inv_eval total b)

theorem div_sound {total} {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x / y) (div_eval total a b) :=
  Lean.Grind.Field.div_eq_mul_inv x y ▸ mul_sound ha (inv_sound hb)

def repeatMul (a : Option Box) : Nat → Option Box
  | 0 => numeral_eval 1
  | n + 1 => mul_eval (repeatMul a n) a

def natPow_eval (a : Option Box) (n : Nat) : Option Box := a.bind fun
  | .exact q => some (.exact (q ^ n))
  | .between _ _ => repeatMul a n

theorem natPow_sound {x : K} {n : Nat} {a} (ha : Sound x a) : Sound (x ^ n) (natPow_eval a n) :=
  sound_bind ha fun
    | .exact q, h => sound_exact (eq_of_exact h ▸ (Lean.Grind.Field.NormNum.ofRat_npow q n).symm)
    | .between _ _, _ => by
      induction n with
      | zero => rw [Lean.Grind.Semiring.pow_zero]; exact numeral_sound
      | succ n ih => rw [Lean.Grind.Semiring.pow_succ]; exact mul_sound ih ha

theorem pow_negSucc (x : K) (n : Nat) : x ^ Int.negSucc n = (x ^ (n + 1))⁻¹ := by
  rw [← Lean.Grind.Field.zpow_natCast, ← Lean.Grind.Field.zpow_neg]; rfl

def pow_eval (total : Bool) (a : Option Box) (b : Option Int) : Option Box := b.bind fun
  | .ofNat n => natPow_eval a n
  | .negSucc n => inv_eval total (natPow_eval a (n + 1))

theorem pow_sound {total} {x : K} {n : Int} {a b} (ha : Sound x a) (hb : Sound n b) :
    Sound (x ^ n) (pow_eval total a b) :=
  sound_int hb (by
    cases n with
    | ofNat n => exact Lean.Grind.Field.zpow_natCast x n ▸ natPow_sound ha
    | negSucc n => exact pow_negSucc x n ▸ inv_sound (natPow_sound ha))

def le_eval (a b : Option Box) : Option Bool := a.bind fun a => b.bind fun b =>
  if a.hi ≤ b.lo then some true else if b.hi < a.lo then some false else none

theorem le_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x ≤ y) (le_eval a b) :=
  sound_bind ha fun _ ha => sound_bind hb fun _ hb =>
    sound_ite (fun h => sound_true (Std.le_trans ha.2 (Std.le_trans (ofRat_le.2 h) hb.1)))
      fun _ => sound_if fun h => sound_false fun le =>
        Rat.not_le.2 h (ofRat_le.1 (Std.le_trans ha.1 (Std.le_trans le hb.2)))

def lt_eval (a b : Option Box) := not_eval (le_eval b a)

theorem lt_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x < y) (lt_eval a b) :=
  sound_congr (not_sound (le_sound hb ha)) Std.not_le

def eq_eval (a b : Option Box) := and_eval (le_eval a b) (le_eval b a)

theorem eq_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x = y) (eq_eval a b) :=
  sound_congr (and_sound (le_sound ha hb) (le_sound hb ha)) (by grind only)

def larger_eval := combine max fun a b => bounded (max a.lo b.lo) (max a.hi b.hi)

theorem larger_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (larger x y) (larger_eval a b) :=
  sound_combine ha hb (fun p q hx hy => by rw [hx, hy, ofRat_max]) fun a b ha hb =>
    sound_bounded (by rw [ofRat_max, ofRat_max]; exact ⟨larger_mono ha.1 hb.1, larger_mono ha.2 hb.2⟩)

def smaller_eval := combine min fun a b => bounded (min a.lo b.lo) (min a.hi b.hi)

theorem smaller_sound {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (smaller x y) (smaller_eval a b) :=
  sound_combine ha hb (fun p q hx hy => by rw [hx, hy, ofRat_min]) fun a b ha hb =>
    sound_bounded (by rw [ofRat_min, ofRat_min]; exact ⟨smaller_mono ha.1 hb.1, smaller_mono ha.2 hb.2⟩)

/-- The integer `n` with `n ≤ x < n + 1`. -/
def floor (x : K) : Int := the fun n => ofInt n ≤ x ∧ x < ofInt (n + 1)

def floor_eval (a : Option Box) : Option Int := a.bind fun a =>
  if a.hi < (a.lo.floor + 1 : Int) then some a.lo.floor else none

theorem floor_sound {x : K} {a} (ha : Sound x a) : Sound (floor x) (floor_eval a) :=
  sound_bind ha fun a h => sound_if fun top => by
    have lo : ofInt a.lo.floor ≤ x := Std.le_trans (ofRat_le.2 (Rat.floor_le _)) h.1
    have hi : x < ofInt (a.lo.floor + 1) := Std.lt_of_le_of_lt h.2 (ofRat_lt.2 top)
    refine sound_some (the_eq ⟨lo, hi⟩ fun n hn => ?_)
    have := Rat.intCast_lt_intCast.1 (ofRat_lt.1 (Std.lt_of_le_of_lt lo hn.2))
    have := Rat.intCast_lt_intCast.1 (ofRat_lt.1 (Std.lt_of_le_of_lt hn.1 hi))
    omega

/-- The integer equal to `x`, where the statement needs one. -/
def toInt (x : K) : Int := if x = ofInt (floor x) then floor x else undefined

def toInt_eval (a : Option Box) : Option Int :=
  choose_eval (eq_eval a (ofInt_eval (floor_eval a))) (floor_eval a) none

theorem toInt_sound {x : K} {a} (ha : Sound x a) : Sound (toInt x) (toInt_eval a) :=
  choose_sound (eq_sound ha (ofInt_sound (floor_sound ha))) (floor_sound ha) sound_none

def IsRational (x : K) : Prop := ∃ q, x = ofRat q

def IsRational_eval (a : Option Box) : Option Bool := a.bind fun | .exact _ => some true | _ => none

theorem IsRational_sound {x : K} {a} (ha : Sound x a) : Sound (IsRational x) (IsRational_eval a) :=
  sound_bind ha fun | .exact q, h => sound_true ⟨q, eq_of_exact h⟩ | .between _ _, _ => sound_none
