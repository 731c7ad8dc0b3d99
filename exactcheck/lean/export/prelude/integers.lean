theorem sound_int {x : Int} {y : β} {o : Option Int} {k : Int → Option β'} (h : Sound x o)
    (hk : Sound y (k x)) : Sound y (o.bind k) := sound_bind h fun _ e => by cases e; exact hk

def intAdd_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (a + b)

theorem intAdd_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x + y) (intAdd_eval a b) := sound_int ha (sound_int hb int_sound)

def intSub_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (a - b)

theorem intSub_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x - y) (intSub_eval a b) := sound_int ha (sound_int hb int_sound)

def intMul_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (a * b)

theorem intMul_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x * y) (intMul_eval a b) := sound_int ha (sound_int hb int_sound)

def intNeg_eval (a : Option Int) := a.bind fun a => some (-a)

theorem intNeg_sound {x : Int} {a} (ha : Sound x a) : Sound (-x) (intNeg_eval a) :=
  sound_int ha int_sound

def intLe_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (decide (a ≤ b))

theorem intLe_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x ≤ y) (intLe_eval a b) :=
  sound_int ha (sound_int hb (sound_some decide_eq_true_iff.symm))

def intLt_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (decide (a < b))

theorem intLt_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x < y) (intLt_eval a b) :=
  sound_int ha (sound_int hb (sound_some decide_eq_true_iff.symm))

def intEq_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (decide (a = b))

theorem intEq_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x = y) (intEq_eval a b) :=
  sound_int ha (sound_int hb (sound_some decide_eq_true_iff.symm))

/-- The larger of two numbers. -/
def larger [LE α] (x y : α) : α := if x ≤ y then y else x

/-- The smaller of two numbers. -/
def smaller [LE α] (x y : α) : α := if x ≤ y then x else y

def intLarger_eval (a b : Option Int) := choose_eval (intLe_eval a b) b a

theorem intLarger_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (larger x y) (intLarger_eval a b) := choose_sound (intLe_sound ha hb) hb ha

def intSmaller_eval (a b : Option Int) := choose_eval (intLe_eval a b) a b

theorem intSmaller_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (smaller x y) (intSmaller_eval a b) := choose_sound (intLe_sound ha hb) ha hb

def intNatPow_eval (a : Option Int) (n : Nat) := a.bind fun a => some (a ^ n)

theorem intNatPow_sound {x : Int} {n : Nat} {a} (ha : Sound x a) :
    Sound (x ^ n) (intNatPow_eval a n) := sound_int ha int_sound

/-- An integer to a nonnegative power. -/
def intPow (x n : Int) : Int := if 0 ≤ n then x ^ n.toNat else undefined

def intPow_eval (a b : Option Int) :=
  a.bind fun a => b.bind fun b => if 0 ≤ b then some (a ^ b.toNat) else none

theorem intPow_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (intPow x y) (intPow_eval a b) :=
  sound_int ha (sound_int hb (sound_if fun h => sound_some (if_pos h)))

def quotient_eval (total : Bool) (a b : Option Int) :=
  a.bind fun a => b.bind fun b => if total ∨ b ≠ 0 then some (a.fdiv b) else none

theorem quotient_sound {total} {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (Int.fdiv x y) (quotient_eval total a b) :=
  sound_int ha (sound_int hb (sound_if fun _ => int_sound))

def remainder_eval (total : Bool) (a b : Option Int) :=
  a.bind fun a => b.bind fun b => if total ∨ b ≠ 0 then some (a.fmod b) else none

theorem remainder_sound {total} {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (Int.fmod x y) (remainder_eval total a b) :=
  sound_int ha (sound_int hb (sound_if fun _ => int_sound))

/-- The greatest common divisor. -/
def greatestDivisor (x y : Int) : Int := Int.gcd x y

def greatestDivisor_eval (a b : Option Int) := a.bind fun a => b.bind fun b => some (greatestDivisor a b)

theorem greatestDivisor_sound {x y : Int} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (greatestDivisor x y) (greatestDivisor_eval a b) := sound_int ha (sound_int hb int_sound)
