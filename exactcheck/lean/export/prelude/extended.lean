/-- Numbers together with `-∞` and `∞`. -/
inductive Ext (α : Type) where
  | negInf
  | fin (x : α)
  | inf
instance : Inhabited (Ext α) := ⟨.inf⟩
instance {n : Nat} : OfNat (Ext K) n := ⟨.fin (OfNat.ofNat n)⟩
instance : LE (Ext K) where
  le
    | .negInf, _ | _, .inf => True
    | .fin x, .fin y => x ≤ y
    | _, _ => False
instance : LT (Ext K) := ⟨fun x y => ¬y ≤ x⟩

inductive ExtRel : Ext K → Ext Box → Prop
  | negInf : ExtRel .negInf .negInf
  | fin {x : K} {b} : Sound x (some b) → ExtRel (.fin x) (.fin b)
  | inf : ExtRel .inf .inf
instance : Approx (Ext K) (Ext Box) := ⟨ExtRel⟩

def inf_eval : Option (Ext Box) := some .inf

theorem inf_sound : Sound (Ext.inf : Ext K) inf_eval := sound_some ExtRel.inf

def fin_eval (a : Option Box) : Option (Ext Box) := a.bind fun a => some (.fin a)

theorem fin_sound {x : K} {a} (h : Sound x a) : Sound (Ext.fin x) (fin_eval a) :=
  sound_bind h fun _ h => sound_some (ExtRel.fin (sound_some h))

/-- An extended number, where the statement needs a finite one. -/
def finite : Ext K → K
  | .fin x => x
  | _ => undefined

def finite_eval (a : Option (Ext Box)) : Option Box := a.bind fun | .fin a => some a | _ => none

theorem finite_sound {x : Ext K} {a} (ha : Sound x a) : Sound (finite x) (finite_eval a) :=
  sound_bind ha fun _ (h : ExtRel _ _) => by
    cases h with
    | fin h => exact h
    | _ => exact sound_none

theorem sound_ext {x y : Ext K} {z : β} {a b} {k : Ext Box → Ext Box → Option β'} (ha : Sound x a)
    (hb : Sound y b) (h : ∀ a b, ExtRel x a → ExtRel y b → Sound z (k a b)) :
    Sound z (a.bind fun a => b.bind fun b => k a b) :=
  sound_bind ha fun _ ha => sound_bind hb fun _ hb => h _ _ ha hb

def extLe_eval (a b : Option (Ext Box)) : Option Bool := a.bind fun a => b.bind fun b =>
  match a, b with
  | .negInf, _ | _, .inf => some true
  | .fin a, .fin b => le_eval (some a) (some b)
  | _, _ => some false

theorem extLe_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x ≤ y) (extLe_eval a b) :=
  sound_ext ha hb fun _ _ ha hb => by
    cases ha <;> cases hb
    case fin.fin h _ _ h' => exact le_sound h h'
    all_goals first | exact sound_true trivial | exact sound_false id

def extLt_eval (a b : Option (Ext Box)) := not_eval (extLe_eval b a)

theorem extLt_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x < y) (extLt_eval a b) := not_sound (extLe_sound hb ha)

theorem ext_antisymm {x y : Ext K} : x ≤ y ∧ y ≤ x ↔ x = y := by
  cases x <;> cases y
  case fin.fin x y => show x ≤ y ∧ y ≤ x ↔ _; grind only
  all_goals simp only [LE.le, and_self, and_true, and_false, reduceCtorEq]

def extEq_eval (a b : Option (Ext Box)) := and_eval (extLe_eval a b) (extLe_eval b a)

theorem extEq_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x = y) (extEq_eval a b) :=
  sound_congr (and_sound (extLe_sound ha hb) (extLe_sound hb ha)) ext_antisymm

def extLarger_eval (a b : Option (Ext Box)) := choose_eval (extLe_eval a b) b a

theorem extLarger_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (larger x y) (extLarger_eval a b) := choose_sound (extLe_sound ha hb) hb ha

def extSmaller_eval (a b : Option (Ext Box)) := choose_eval (extLe_eval a b) a b

theorem extSmaller_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (smaller x y) (extSmaller_eval a b) := choose_sound (extLe_sound ha hb) ha hb

/-- Negation of extended numbers. -/
def extNeg : Ext K → Ext K
  | .negInf => .inf
  | .fin x => .fin (-x)
  | .inf => .negInf
instance extNegInstance : Neg (Ext K) := ⟨extNeg⟩

def extNeg_eval (a : Option (Ext Box)) : Option (Ext Box) := a.bind fun
  | .negInf => some .inf
  | .fin a => fin_eval (neg_eval (some a))
  | .inf => some .negInf

theorem extNeg_sound {x : Ext K} {a} (ha : Sound x a) : Sound (extNeg x) (extNeg_eval a) :=
  sound_bind ha fun _ (h : ExtRel _ _) => by
    cases h with
    | negInf => exact sound_some ExtRel.inf
    | fin h => exact fin_sound (neg_sound h)
    | inf => exact sound_some ExtRel.negInf

/-- Addition of extended numbers; `∞ - ∞` is undefined. -/
def extAdd : Ext K → Ext K → Ext K
  | .fin x, .fin y => .fin (x + y)
  | .inf, .negInf | .negInf, .inf => undefined
  | .inf, _ | _, .inf => .inf
  | _, _ => .negInf
instance extAddInstance : Add (Ext K) := ⟨extAdd⟩

def extAdd_eval (a b : Option (Ext Box)) : Option (Ext Box) := a.bind fun a => b.bind fun b =>
  match a, b with
  | .fin a, .fin b => fin_eval (add_eval (some a) (some b))
  | .inf, .negInf | .negInf, .inf => none
  | .inf, _ | _, .inf => some .inf
  | _, _ => some .negInf

theorem extAdd_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (extAdd x y) (extAdd_eval a b) :=
  sound_ext ha hb fun _ _ ha hb => by
    cases ha <;> cases hb
    case fin.fin h _ _ h' => exact fin_sound (add_sound h h')
    all_goals first | exact sound_none | exact sound_some ExtRel.inf | exact sound_some ExtRel.negInf

/-- `c * x` for an infinite `x`, with `0 * ∞ = 0`. -/
def scaleInfinite (c x : Ext K) : Ext K :=
  if Ext.fin 0 < c then x else if c < Ext.fin 0 then extNeg x else .fin 0

def scaleInfinite_eval (c a : Option (Ext Box)) :=
  choose_eval (extLt_eval (fin_eval (numeral_eval 0)) c) a
    (choose_eval (extLt_eval c (fin_eval (numeral_eval 0))) (extNeg_eval a) (fin_eval (numeral_eval 0)))

theorem scaleInfinite_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (scaleInfinite x y) (scaleInfinite_eval a b) :=
  have zero := fin_sound (numeral_sound (K := K) (n := 0))
  choose_sound (extLt_sound zero ha) hb (choose_sound (extLt_sound ha zero) (extNeg_sound hb) zero)

/-- Multiplication of extended numbers. -/
def extMul : Ext K → Ext K → Ext K
  | .fin x, .fin y => .fin (x * y)
  | .fin c, x => scaleInfinite (.fin c) x
  | x, c => scaleInfinite c x
instance extMulInstance : Mul (Ext K) := ⟨extMul⟩

def extMul_eval (a b : Option (Ext Box)) : Option (Ext Box) := a.bind fun a => b.bind fun b =>
  match a, b with
  | .fin a, .fin b => fin_eval (mul_eval (some a) (some b))
  | .fin c, b => scaleInfinite_eval (some (.fin c)) (some b)
  | a, c => scaleInfinite_eval (some c) (some a)

theorem extMul_sound {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (extMul x y) (extMul_eval a b) :=
  sound_ext ha hb fun _ _ ha hb => by
    have left := scaleInfinite_sound (sound_some (x := x) ha) (sound_some (x := y) hb)
    have right := scaleInfinite_sound (sound_some (x := y) hb) (sound_some (x := x) ha)
    cases ha <;> cases hb
    case fin.fin h _ _ h' => exact fin_sound (mul_sound h h')
    case fin.inf | fin.negInf => exact left
    all_goals exact right

/-- Division of extended numbers; `∞ / ∞` is undefined. -/
def extDiv : Ext K → Ext K → Ext K
  | x, .fin y => extMul x (.fin y⁻¹)
  | .fin _, _ => .fin 0
  | _, _ => undefined
instance extDivInstance : Div (Ext K) := ⟨extDiv⟩

def extDiv_eval (total : Bool) (a b : Option (Ext Box)) : Option (Ext Box) :=
  a.bind fun a => b.bind fun b =>
    match a, b with
    | a, .fin b => extMul_eval (some a) (fin_eval (inv_eval total (some b)))
    | .fin _, _ => fin_eval (numeral_eval 0)
    | _, _ => none

theorem extDiv_sound {total} {x y : Ext K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (extDiv x y) (extDiv_eval total a b) :=
  sound_ext ha hb fun _ _ ha hb => by
    cases hb with
    | fin h =>
      have := extMul_sound (sound_some (x := x) ha) (fin_sound (inv_sound (total := total) h))
      cases ha <;> exact this
    | _ => cases ha <;> first | exact sound_none | exact fin_sound (numeral_sound (n := 0))
