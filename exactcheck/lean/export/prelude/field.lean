/-- An Archimedean ordered field, such as the real numbers. -/
class OrderedField (K : Type) extends Lean.Grind.Field K, LE K, LT K, Std.IsLinearOrder K,
    Std.LawfulOrderLT K, Lean.Grind.OrderedRing K where
  archimedean : ∀ x : K, ∃ n : Nat, x ≤ toField.natCast.natCast n
/-- `Approx.rel x b`: the computable datum `b` describes the mathematical object `x`. -/
class Approx (α : Type) (α' : Type) where
  rel : α → α' → Prop
variable {K : Type} [OrderedField K] {α α' β β' : Type} [Approx α α'] [Approx β β']
instance : Nonempty K := ⟨0⟩

/-- The value of a partial operation outside its domain. Nothing can be proved about it. -/
def undefined [Nonempty α] : α := Classical.ofNonempty

/-- The object with the property `p`, if there is exactly one. -/
def the [Nonempty α] (p : α → Prop) : α :=
  if h : ∃ x, p x ∧ ∀ y, p y → y = x then h.choose else undefined

theorem the_eq [Nonempty α] {p : α → Prop} {x : α} (hx : p x) (unique : ∀ y, p y → y = x) :
    the p = x := by
  have h : ∃ x, p x ∧ ∀ y, p y → y = x := ⟨x, hx, unique⟩
  rw [the, dif_pos h]
  exact unique _ h.choose_spec.1

/-- A rational number as an element of the field. -/
def ofRat (q : Rat) : K := Lean.Grind.Field.NormNum.ofRat q

/-- An integer as an element of the field. -/
def ofInt (n : Int) : K := ofRat n

theorem ofRat_add (a b : Rat) : (ofRat (a + b) : K) = ofRat a + ofRat b :=
  Lean.Grind.Field.NormNum.ofRat_add a b

theorem ofRat_sub (a b : Rat) : (ofRat (a - b) : K) = ofRat a - ofRat b :=
  Lean.Grind.Field.NormNum.ofRat_sub a b

theorem ofRat_mul (a b : Rat) : (ofRat (a * b) : K) = ofRat a * ofRat b :=
  Lean.Grind.Field.NormNum.ofRat_mul a b

theorem ofRat_neg (a : Rat) : (ofRat (-a) : K) = -ofRat a := Lean.Grind.Field.NormNum.ofRat_neg a

theorem ofRat_inv (a : Rat) : (ofRat a⁻¹ : K) = (ofRat a)⁻¹ := Lean.Grind.Field.NormNum.ofRat_inv a

theorem ofRat_div (a b : Rat) : (ofRat (a / b) : K) = ofRat a / ofRat b :=
  Lean.Grind.Field.NormNum.ofRat_div a b

theorem ofRat_nat (n : Nat) : (ofRat n : K) = OfNat.ofNat n :=
  (Lean.Grind.Field.NormNum.ofNat_eq n).symm

theorem ofRat_zero : (ofRat 0 : K) = 0 := ofRat_nat 0

theorem ofRat_one : (ofRat 1 : K) = 1 := ofRat_nat 1

theorem mul_nonneg {a b : K} (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b :=
  Lean.Grind.OrderedRing.mul_nonneg ha hb

theorem mul_pos {a b : K} (ha : 0 < a) (hb : 0 < b) : 0 < a * b :=
  Lean.Grind.OrderedRing.mul_pos ha hb

theorem mul_mono {a b c : K} (hc : 0 ≤ c) (h : a ≤ b) : c * a ≤ c * b :=
  Lean.Grind.OrderedRing.mul_le_mul_of_nonneg_left h hc

theorem inv_pos {a : K} (h : 0 < a) : 0 < a⁻¹ := Lean.Grind.Field.IsOrdered.inv_pos_iff.2 h

theorem ofRat_pos {q : Rat} (h : 0 < q) : (0 : K) < ofRat q := by
  have : 0 < q.num := Int.lt_iff_le_and_ne.2
    ⟨Rat.num_nonneg.2 (Rat.le_of_lt h), fun e => Rat.ne_of_gt h (Rat.num_eq_zero.1 e.symm)⟩
  rw [ofRat, Lean.Grind.Field.NormNum.ofRat, Lean.Grind.Field.div_eq_mul_inv]
  exact mul_pos (Lean.Grind.OrderedRing.pos_intCast_of_pos _ this)
    (inv_pos (Lean.Grind.OrderedRing.pos_natCast_of_pos _ q.den_pos))

theorem ofRat_le {a b : Rat} : (ofRat a : K) ≤ ofRat b ↔ a ≤ b := by
  have strict {a b : Rat} (h : a < b) : (ofRat a : K) < ofRat b := by
    have := ofRat_pos (K := K) ((Rat.lt_iff_sub_pos a b).1 h)
    rw [ofRat_sub] at this
    grind only
  have := @strict a b
  have := @strict b a
  grind only

theorem ofRat_lt {a b : Rat} : (ofRat a : K) < ofRat b ↔ a < b := by
  rw [← Rat.not_le, ← ofRat_le (K := K), Std.not_le]

theorem ofRat_eq {a b : Rat} : (ofRat a : K) = ofRat b ↔ a = b :=
  ⟨fun h => Rat.le_antisymm (ofRat_le.1 (Std.le_of_eq h)) (ofRat_le.1 (Std.le_of_eq h.symm)),
    congrArg _⟩

theorem ofRat_nonneg {q : Rat} (h : 0 ≤ q) : (0 : K) ≤ ofRat q := ofRat_zero (K := K) ▸ ofRat_le.2 h

/-- If the evaluation `o` gives an answer, the answer describes `x`. Every operation `f` comes with
an evaluator `f_eval`, which the kernel can run, and a lemma `f_sound` that relates the two. -/
structure Sound (x : α) (o : Option α') : Prop where
  out : ∀ b, o = some b → Approx.rel x b
instance : Approx Prop Bool := ⟨fun p b => p ↔ b = true⟩
instance : Approx Int Int := ⟨Eq⟩
instance : Approx String String := ⟨Eq⟩

theorem sound_none {x : α} : Sound x (none : Option α') := ⟨nofun⟩

theorem sound_some {x : α} {b : α'} (h : Approx.rel x b) : Sound x (some b) :=
  ⟨fun _ e => Option.some.inj e ▸ h⟩

theorem sound_bind {x : α} {y : β} {o : Option α'} {k : α' → Option β'} (h : Sound x o)
    (hk : ∀ b, Approx.rel x b → Sound y (k b)) : Sound y (o.bind k) := by
  cases o with
  | none => exact sound_none
  | some b => exact hk b (h.out b rfl)

theorem sound_ite {x : α} {c : Prop} [Decidable c] {a b : Option α'} (ha : c → Sound x a)
    (hb : ¬c → Sound x b) : Sound x (if c then a else b) := by
  split
  · exact ha ‹_›
  · exact hb ‹_›

theorem sound_if {x : α} {c : Prop} [Decidable c] {a : Option α'} (ha : c → Sound x a) :
    Sound x (if c then a else none) := sound_ite ha fun _ => sound_none

theorem sound_true {p : Prop} (h : p) : Sound p (some true) := sound_some (iff_of_true h rfl)

theorem sound_false {p : Prop} (h : ¬p) : Sound p (some false) :=
  sound_some (iff_of_false h Bool.false_ne_true)

theorem sound_congr {p q : Prop} {o : Option Bool} (h : Sound p o) (e : p ↔ q) : Sound q o :=
  propext e ▸ h

theorem true_of_eval {p : Prop} {o : Option Bool} (h : Sound p o) (e : o = some true) : p :=
  (h.out _ e).2 rfl

theorem false_of_eval {p : Prop} {o : Option Bool} (h : Sound p o) (e : o = some false) : ¬p :=
  fun hp => Bool.false_ne_true ((h.out _ e).1 hp)

def choose_eval (c : Option Bool) (a b : Option α') : Option α' := c.bind fun c => bif c then a else b

theorem sound_cases {p : Prop} {x : α} {c : Option Bool} {a b : Option α'} (h : Sound p c)
    (ha : p → Sound x a) (hb : ¬p → Sound x b) : Sound x (choose_eval c a b) :=
  sound_bind h fun
    | true, e => ha (e.2 rfl)
    | false, e => hb fun hp => Bool.false_ne_true (e.1 hp)

theorem choose_sound {p : Prop} {_ : Decidable p} {x y : α} {c} {a b : Option α'} (h : Sound p c)
    (ha : Sound x a) (hb : Sound y b) : Sound (if p then x else y) (choose_eval c a b) :=
  sound_cases h (fun hp => by rwa [if_pos hp]) (fun hp => by rwa [if_neg hp])

def not_eval (a : Option Bool) := choose_eval a (some false) (some true)

theorem not_sound {p : Prop} {a} (h : Sound p a) : Sound (¬p) (not_eval a) :=
  sound_cases h (fun hp => sound_false (· hp)) sound_true

def and_eval (a b : Option Bool) : Option Bool :=
  match a with
  | some true => b
  | some false => some false
  | none => if b = some false then some false else none

theorem and_sound {p q : Prop} {a b} (ha : Sound p a) (hb : Sound q b) :
    Sound (p ∧ q) (and_eval a b) :=
  match a, ha with
  | some true, ha => sound_congr hb (and_iff_right (true_of_eval ha rfl)).symm
  | some false, ha => sound_false fun h => false_of_eval ha rfl h.1
  | none, _ => sound_if fun e => sound_false fun h => false_of_eval hb e h.2

def or_eval (a b : Option Bool) := not_eval (and_eval (not_eval a) (not_eval b))

theorem or_sound {p q : Prop} {a b} (ha : Sound p a) (hb : Sound q b) :
    Sound (p ∨ q) (or_eval a b) :=
  sound_congr (not_sound (and_sound (not_sound ha) (not_sound hb))) (by rw [← not_or, Classical.not_not])

def implies_eval (a b : Option Bool) := not_eval (and_eval a (not_eval b))

theorem implies_sound {p q : Prop} {a b} (ha : Sound p a) (hb : Sound q b) :
    Sound (p → q) (implies_eval a b) :=
  sound_congr (not_sound (and_sound ha (not_sound hb))) (by rw [not_and, Classical.not_not])

def iff_eval (a b : Option Bool) := choose_eval a b (not_eval b)

theorem iff_sound {p q : Prop} {a b} (ha : Sound p a) (hb : Sound q b) :
    Sound (p ↔ q) (iff_eval a b) :=
  sound_cases ha (fun h => sound_congr hb (iff_true_left h).symm)
    (fun h => sound_congr (not_sound hb) (iff_false_left h).symm)

def int_eval (n : Int) := some n

theorem int_sound {n : Int} : Sound n (some n) := sound_some rfl

theorem string_sound {s : String} : Sound s (some s) := sound_some rfl

def stringEq_eval (a b : Option String) := a.bind fun a => b.bind fun b => some (decide (a = b))

theorem stringEq_sound {x y : String} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x = y) (stringEq_eval a b) :=
  sound_bind ha fun _ ea => sound_bind hb fun _ eb => by
    cases ea; cases eb; exact sound_some decide_eq_true_iff.symm
