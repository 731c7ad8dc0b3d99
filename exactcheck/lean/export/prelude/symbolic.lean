/-- `sqrt radicand * exp exponent` times the logarithms of `logs`. Bounds cannot show that two
irrational numbers are equal, but sums of such products can be compared term by term. -/
structure Monomial where
  radicand : Nat := 1
  logs : List Nat := []
  exponent : Rat := 0
  deriving DecidableEq
abbrev Terms := List (Monomial × Rat)

def logProduct [Analytic K] : List Nat → K
  | [] => 1
  | p :: rest => log (ofRat p) * logProduct rest

def monomialValue [Analytic K] (m : Monomial) : K :=
  sqrt (ofRat m.radicand) * logProduct m.logs * exp (ofRat m.exponent)

def termsValue [Analytic K] : Terms → K
  | [] => 0
  | t :: rest => ofRat t.2 * monomialValue t.1 + termsValue rest

theorem sqrt_eq [Analytic K] {x y : K} (nonneg : 0 ≤ y) (h : y * y = x) : sqrt x = y :=
  have square := (Analytic.mul_self_sqrt x (h ▸ mul_nonneg nonneg nonneg)).trans h.symm
  Std.le_antisymm (le_of_squares nonneg (Std.le_of_eq square))
    (le_of_squares (Analytic.sqrt_nonneg x) (Std.le_of_eq square.symm))

theorem sqrt_scaled [Analytic K] {c : Rat} (hc : 0 ≤ c) (r : Nat) :
    (sqrt (ofRat (c * c * r)) : K) = ofRat c * sqrt (ofRat r) := by
  refine sqrt_eq (mul_nonneg (ofRat_nonneg hc) (Analytic.sqrt_nonneg _)) ?_
  have := Analytic.mul_self_sqrt (ofRat r : K) (ofRat_nonneg Rat.natCast_nonneg)
  rw [ofRat_mul, ofRat_mul, sqrt]
  grind only

theorem sqrt_one [Analytic K] : (sqrt (ofRat (1 : Nat)) : K) = 1 :=
  sqrt_eq Lean.Grind.OrderedRing.zero_le_one ((Lean.Grind.Semiring.mul_one 1).trans ofRat_one.symm)

theorem exp_plus [Analytic K] (x y : K) : exp (x + y) = exp x * exp y := Analytic.exp_add x y

theorem exp_zero [Analytic K] : (exp (ofRat 0) : K) = 1 := by
  have := exp_mul_exp_neg (0 : K)
  rwa [← exp_plus, Lean.Grind.AddCommGroup.add_neg_cancel, ← ofRat_zero] at this

theorem log_eq [Analytic K] {x y : K} (h : exp y = x) : log x = y :=
  have same : exp (log x) = exp y := (Analytic.exp_log x (h ▸ exp_pos y)).trans h.symm
  Std.le_antisymm (exp_le.1 (Std.le_of_eq same)) (exp_le.1 (Std.le_of_eq same.symm))

def addTerm (m : Monomial) (c : Rat) : Terms → Terms
  | [] => if c = 0 then [] else [(m, c)]
  | t :: rest => if t.1 = m then if c + t.2 = 0 then rest else (m, c + t.2) :: rest else t :: addTerm m c rest

theorem addTerm_value [Analytic K] (m c ts) :
    (termsValue (addTerm m c ts) : K) = ofRat c * monomialValue m + termsValue ts := by
  fun_induction addTerm m c ts with
  | case1 h => simp only [termsValue, h, ofRat_zero]; grind only
  | case2 => rfl
  | case3 t rest h zero =>
    rw [← ofRat_eq (K := K), ofRat_add, ofRat_zero] at zero
    rw [termsValue, h]; grind only
  | case4 t rest h => simp only [termsValue, h, ofRat_add]; grind only
  | case5 t rest _ ih => simp only [termsValue, ih]; grind only

def insertLog (p : Nat) : List Nat → List Nat
  | [] => [p]
  | q :: rest => bif p.ble q then p :: q :: rest else q :: insertLog p rest

theorem merged_logs [Analytic K] (ps qs : List Nat) :
    (logProduct (ps.foldr insertLog qs) : K) = logProduct ps * logProduct qs := by
  have one (p qs) : (logProduct (insertLog p qs) : K) = log (ofRat p) * logProduct qs := by
    induction qs with
    | nil => rfl
    | cons q rest ih => rw [insertLog]; cases p.ble q <;> simp only [cond, logProduct, ih]; grind only
  induction ps with
  | nil => exact (Lean.Grind.Semiring.one_mul _).symm
  | cons p rest ih => rw [List.foldr, one, ih, logProduct, Lean.Grind.Semiring.mul_assoc]

/-- `total + c * m * ts`. -/
def addMultiple (m : Monomial) (c : Rat) (total : Terms) : Terms → Terms
  | [] => total
  | t :: rest =>
    let g := m.radicand.gcd t.1.radicand
    addTerm ⟨m.radicand / g * (t.1.radicand / g), m.logs.foldr insertLog t.1.logs, m.exponent + t.1.exponent⟩
      (c * t.2 * g) (addMultiple m c total rest)

theorem addMultiple_value [Analytic K] (m c total ts) :
    (termsValue (addMultiple m c total ts) : K) = termsValue total + ofRat c * monomialValue m * termsValue ts := by
  have roots (a b : Nat) : (sqrt (ofRat a) : K) * sqrt (ofRat b) = ofRat (a.gcd b) * sqrt (ofRat (a / a.gcd b * (b / a.gcd b) : Nat)) := by
    rw [← sqrt_scaled Rat.natCast_nonneg, ← Rat.natCast_mul, ← Rat.natCast_mul, Nat.mul_mul_mul_comm,
      Nat.mul_div_cancel' (a.gcd_dvd_left b), Nat.mul_div_cancel' (a.gcd_dvd_right b), Rat.natCast_mul, ofRat_mul]
    refine (sqrt_eq (mul_nonneg (Analytic.sqrt_nonneg _) (Analytic.sqrt_nonneg _)) ?_).symm
    have := Analytic.mul_self_sqrt (ofRat a : K) (ofRat_nonneg Rat.natCast_nonneg)
    have := Analytic.mul_self_sqrt (ofRat b : K) (ofRat_nonneg Rat.natCast_nonneg)
    grind only
  induction ts with
  | nil => simp only [addMultiple, termsValue, Lean.Grind.Semiring.mul_zero, Lean.Grind.Semiring.add_zero]
  | cons t rest ih =>
    replace roots := roots m.radicand t.1.radicand
    simp only [addMultiple, addTerm_value, ih, termsValue, monomialValue, merged_logs, ofRat_add, ofRat_mul, exp_plus]
    generalize (sqrt (ofRat (m.radicand / _ * _ : Nat)) : K) = root, (ofRat (m.radicand.gcd t.1.radicand) : K) = g at roots
    clear ih
    grind only

/-- `total + ss * ts`. -/
def addProduct (total : Terms) (ss ts : Terms) : Terms := ss.foldr (fun s total => addMultiple s.1 s.2 total ts) total

theorem addProduct_value [Analytic K] (total ss ts) :
    (termsValue (addProduct total ss ts) : K) = termsValue total + termsValue ss * termsValue ts := by
  unfold addProduct
  induction ss <;> simp only [List.foldr, addMultiple_value, termsValue, *] <;> grind only

def constantTerms (q : Rat) : Terms := addTerm {} q []

theorem constantTerms_value [Analytic K] (q) : (termsValue (constantTerms q) : K) = ofRat q := by
  simp only [constantTerms, addTerm_value, monomialValue, sqrt_one, exp_zero, logProduct, termsValue,
    Lean.Grind.Semiring.mul_one, Lean.Grind.Semiring.add_zero]

/-- A closed form: the quotient of two sums of monomials. -/
structure Form where
  top : Terms
  bottom : Terms
instance [Analytic K] : Approx K Form :=
  ⟨fun x f => (termsValue f.bottom : K) ≠ 0 ∧ termsValue f.top = x * termsValue f.bottom⟩

def polynomial (ts : Terms) : Option Form := some ⟨ts, constantTerms 1⟩

theorem sound_polynomial [Analytic K] {x : K} {ts} (h : termsValue ts = x) : Sound x (polynomial ts) :=
  sound_some (show _ ∧ _ by simp only [constantTerms_value, ofRat_one, h]; grind only)

/-- Long forms are given up, since their products grow exponentially. -/
def formOver (top : Form → Form → Terms) (a b : Option Form) : Option Form :=
  a.bind fun a => b.bind fun b =>
    if (a.top.length + a.bottom.length) * (b.top.length + b.bottom.length) ≤ 400
    then some ⟨top a b, addProduct [] a.bottom b.bottom⟩ else none

theorem sound_formOver [Analytic K] {x y z : K} {top a b} (ha : Sound x a) (hb : Sound y b)
    (h : ∀ a b : Form, termsValue a.top = x * termsValue a.bottom → termsValue b.top = y * termsValue b.bottom →
      termsValue (top a b) = z * (termsValue a.bottom * termsValue b.bottom)) : Sound z (formOver top a b) :=
  sound_bind ha fun a ha => sound_bind hb fun b hb => sound_if fun _ => sound_some (show _ ∧ _ by
    simp only [addProduct_value, termsValue, Lean.Grind.AddCommMonoid.zero_add]
    exact ⟨fun zero => (Lean.Grind.Field.of_mul_eq_zero zero).elim ha.1 hb.1, h a b ha.2 hb.2⟩)

def formAdd := formOver fun a b => addProduct (addProduct [] a.top b.bottom) b.top a.bottom

theorem formAdd_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x + y) (formAdd a b) :=
  sound_formOver ha hb fun _ _ ea eb => by simp only [addProduct_value, termsValue, ea, eb]; grind only

def formMul := formOver fun a b => addProduct [] a.top b.top

theorem formMul_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x * y) (formMul a b) :=
  sound_formOver ha hb fun _ _ ea eb => by simp only [addProduct_value, termsValue, ea, eb]; grind only

/-- The value of a form, if its top is a multiple of its bottom. -/
def formRatio (a : Option Form) : Option Box := a.bind fun f =>
  let c := match f.bottom with | [] => 0 | t :: _ => ((f.top.lookup t.1).getD 0) / t.2
  if addProduct f.top (constantTerms (-c)) f.bottom = [] then some (.exact c) else none

theorem formRatio_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound x (formRatio a) :=
  sound_bind ha fun f ⟨nonzero, e⟩ => by
    extract_lets c
    refine sound_if fun zero => sound_exact ?_
    replace zero := congrArg (termsValue (K := K)) zero
    rw [addProduct_value, constantTerms_value, ofRat_neg, e, termsValue] at zero
    have := Lean.Grind.Field.of_mul_eq_zero (a := x - ofRat c) (b := termsValue f.bottom) (by grind only)
    grind only

/-- Bounds, and perhaps a closed form. The kernel is lazy, so it computes the form only in a tie. -/
structure Symbolic where
  box : Box
  form : Option Form
instance [Analytic K] : Approx K Symbolic := ⟨fun x s => Sound x (some s.box) ∧ Sound x s.form⟩

def withForm (a : Option Box) (f : Option Form) : Option Symbolic := a.bind fun a => some ⟨a, f⟩

theorem sound_withForm [Analytic K] {x : K} {a f} (ha : Sound x a) (hf : Sound x f) : Sound x (withForm a f) :=
  sound_bind ha fun _ ha => sound_some ⟨sound_some ha, hf⟩

def boxOf (a : Option Symbolic) : Option Box := a.bind fun s => some s.box

theorem boxOf_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound x (boxOf a) := sound_bind ha fun _ h => h.1

def formOf (a : Option Symbolic) : Option Form := a.bind fun s =>
  match s.box with | .exact q => polynomial (constantTerms q) | _ => s.form

theorem formOf_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound x (formOf a) :=
  sound_bind ha fun
    | ⟨.exact _, _⟩, h => sound_polynomial ((constantTerms_value _).trans (eq_of_exact (h.1.out _ rfl)).symm)
    | ⟨.between _ _, _⟩, h => h.2

def otherwise (a b : Option α') : Option α' := match a with | some a => some a | none => b

theorem sound_otherwise {x : α} {a b : Option α'} (ha : Sound x a) (hb : Sound x b) : Sound x (otherwise a b) := by
  cases a <;> assumption

def remember_eval (a : Option Box) := withForm a none

theorem remember_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound x (remember_eval a) :=
  sound_withForm ha sound_none

/-- The best box: exact if the form is rational. -/
def forget_eval (a : Option Symbolic) := otherwise (formRatio (formOf a)) (boxOf a)

theorem forget_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound x (forget_eval a) :=
  sound_otherwise (formRatio_sound (formOf_sound ha)) (boxOf_sound ha)

/-- Try `f` on the bounds, and only then on the value of the form. -/
def eitherBox (f : Option Box → Option β') (a : Option Symbolic) := otherwise (f (boxOf a)) (f (forget_eval a))

theorem sound_eitherBox [Analytic K] {x : K} {y : β} {f : _ → Option β'} {a} (ha : Sound x a)
    (h : ∀ {b : Option Box}, Sound x b → Sound y (f b)) : Sound y (eitherBox f a) :=
  sound_otherwise (h (boxOf_sound ha)) (h (forget_sound ha))

def symAdd_eval (a b) := withForm (add_eval (boxOf a) (boxOf b)) (formAdd (formOf a) (formOf b))

theorem symAdd_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x + y) (symAdd_eval a b) :=
  sound_withForm (add_sound (boxOf_sound ha) (boxOf_sound hb)) (formAdd_sound (formOf_sound ha) (formOf_sound hb))

def symMul_eval (a b) := withForm (mul_eval (boxOf a) (boxOf b)) (formMul (formOf a) (formOf b))

theorem symMul_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x * y) (symMul_eval a b) :=
  sound_withForm (mul_sound (boxOf_sound ha) (boxOf_sound hb)) (formMul_sound (formOf_sound ha) (formOf_sound hb))

def symNeg_eval (a) := withForm (neg_eval (boxOf a)) (formMul (polynomial (constantTerms (-1))) (formOf a))

theorem symNeg_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (-x) (symNeg_eval a) :=
  sound_withForm (neg_sound (boxOf_sound ha))
    ((by rw [ofRat_neg, ofRat_one]; grind only : ofRat (-1) * x = -x) ▸
      formMul_sound (sound_polynomial (constantTerms_value _)) (formOf_sound ha))

def symSub_eval (a b) := symAdd_eval a (symNeg_eval b)

theorem symSub_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x - y) (symSub_eval a b) :=
  Lean.Grind.Ring.sub_eq_add_neg x y ▸ symAdd_sound ha (symNeg_sound hb)

def symInv_eval (total : Bool) (a) := withForm (eitherBox (inv_eval total) a)
  (choose_eval (eq_eval (boxOf a) (numeral_eval 0)) none ((formOf a).bind fun f => some ⟨f.bottom, f.top⟩))

theorem symInv_sound [Analytic K] {total} {x : K} {a} (ha : Sound x a) : Sound x⁻¹ (symInv_eval total a) :=
  sound_withForm (sound_eitherBox ha inv_sound)
    (sound_cases (eq_sound (boxOf_sound ha) (numeral_sound (n := 0))) (fun _ => sound_none) fun nonzero =>
      sound_bind (formOf_sound ha) fun f ⟨bottom, e⟩ => sound_some (show _ ∧ _ by
        dsimp only
        rw [e, ← Lean.Grind.Semiring.mul_assoc, Lean.Grind.Field.inv_mul_cancel nonzero, Lean.Grind.Semiring.one_mul]
        exact ⟨fun zero => (Lean.Grind.Field.of_mul_eq_zero zero).elim nonzero bottom, rfl⟩))

def symDiv_eval (total : Bool) (a b) := symMul_eval a (symInv_eval total b)

theorem symDiv_sound [Analytic K] {total} {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (x / y) (symDiv_eval total a b) :=
  Lean.Grind.Field.div_eq_mul_inv x y ▸ symMul_sound ha (symInv_sound hb)

def symNatPow_eval (a) (n : Nat) :=
  withForm (natPow_eval (boxOf a) n) (iterate (formMul · (formOf a)) (polynomial (constantTerms 1)) n)

theorem symNatPow_sound [Analytic K] {x : K} {n : Nat} {a} (ha : Sound x a) : Sound (x ^ n) (symNatPow_eval a n) :=
  sound_withForm (natPow_sound (boxOf_sound ha)) (by
    induction n with
    | zero => exact sound_polynomial (by rw [constantTerms_value, ofRat_one, Lean.Grind.Semiring.pow_zero])
    | succ n ih => rw [Lean.Grind.Semiring.pow_succ]; exact formMul_sound ih (formOf_sound ha))

def symPow_eval (total : Bool) (a : Option Symbolic) (b : Option Int) : Option Symbolic := b.bind fun
  | .ofNat n => symNatPow_eval a n
  | .negSucc n => symInv_eval total (symNatPow_eval a (n + 1))

theorem symPow_sound [Analytic K] {total} {x : K} {n : Int} {a b} (ha : Sound x a) (hb : Sound n b) :
    Sound (x ^ n) (symPow_eval total a b) :=
  sound_int hb (by
    cases n with
    | ofNat n => exact Lean.Grind.Field.zpow_natCast x n ▸ symNatPow_sound ha
    | negSucc n => exact pow_negSucc x n ▸ symInv_sound (symNatPow_sound ha))

def symLe_eval (a b) := eitherBox (le_eval · (numeral_eval 0)) (symSub_eval a b)

theorem symLe_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x ≤ y) (symLe_eval a b) :=
  sound_eitherBox (symSub_sound ha hb) fun h => sound_congr (le_sound h (numeral_sound (n := 0))) (by grind only)

def symLt_eval (a b) := not_eval (symLe_eval b a)

theorem symLt_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x < y) (symLt_eval a b) :=
  sound_congr (not_sound (symLe_sound hb ha)) Std.not_le

def symEq_eval (a b) := eitherBox (eq_eval · (numeral_eval 0)) (symSub_eval a b)

theorem symEq_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) : Sound (x = y) (symEq_eval a b) :=
  sound_eitherBox (symSub_sound ha hb) fun h => sound_congr (eq_sound h (numeral_sound (n := 0))) (by grind only)

def symLarger_eval (a b) := withForm (larger_eval (boxOf a) (boxOf b)) (formOf (choose_eval (symLe_eval a b) b a))

theorem symLarger_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (larger x y) (symLarger_eval a b) :=
  sound_withForm (larger_sound (boxOf_sound ha) (boxOf_sound hb)) (formOf_sound (choose_sound (symLe_sound ha hb) hb ha))

def symSmaller_eval (a b) := withForm (smaller_eval (boxOf a) (boxOf b)) (formOf (choose_eval (symLe_eval a b) a b))

theorem symSmaller_sound [Analytic K] {x y : K} {a b} (ha : Sound x a) (hb : Sound y b) :
    Sound (smaller x y) (symSmaller_eval a b) :=
  sound_withForm (smaller_sound (boxOf_sound ha) (boxOf_sound hb)) (formOf_sound (choose_sound (symLe_sound ha hb) ha hb))

def symFloor_eval := eitherBox floor_eval

theorem symFloor_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (floor x) (symFloor_eval a) :=
  sound_eitherBox ha floor_sound

/-- Factors of `n` from `p` on, by trial division while the fuel lasts. They are checked where used. -/
def factorsFrom : Nat → Nat → Nat → List Nat
  | 0, _, n => [n]
  | fuel + 1, p, n =>
    bif n.ble 1 then [] else bif n.blt (p * p) then [n]
    else bif (n % p).beq 0 then p :: factorsFrom fuel p (n / p) else factorsFrom fuel (p + 1) n

def squarePart : List Nat → Nat
  | p :: q :: rest => bif p.beq q then p * squarePart rest else squarePart (q :: rest)
  | _ => 1

def sqrtForm (a : Option Box) : Option Form := a.bind fun
  | .between _ _ => none
  | .exact q =>
    let n := q.num.toNat * q.den
    let s := min n (squarePart (factorsFrom 200 2 n))
    let c := mkRat s q.den
    if 0 ≤ c ∧ c * c * (n / (s * s) : Nat) = q then polynomial [({ radicand := n / (s * s) }, c)] else none

def symSqrt_eval (total : Bool) (a) := withForm (eitherBox (sqrt_eval total) a) (sqrtForm (forget_eval a))

theorem symSqrt_sound [Analytic K] {total} {x : K} {a} (ha : Sound x a) : Sound (sqrt x) (symSqrt_eval total a) :=
  sound_withForm (sound_eitherBox ha sqrt_sound) (sound_bind (forget_sound ha) fun
    | .between _ _, _ => sound_none
    | .exact q, h => sound_if fun ⟨nonneg, e⟩ => sound_polynomial (by
      rw [(eq_of_exact h).trans (congrArg ofRat e.symm), sqrt_scaled nonneg]
      simp only [termsValue, monomialValue, exp_zero, logProduct, Lean.Grind.Semiring.mul_one,
        Lean.Grind.Semiring.add_zero]))

/-- `total + c * (log p + log p' + ...)`. -/
def addLogs (c : Rat) (total : Terms) (ps : List Nat) : Terms := ps.foldr (fun p => addTerm { logs := [p] } c) total

/-- The exponential of a rational plus integer multiples of logarithms, as `c * exp e`. -/
def expOfTerms : Terms → Option (Rat × Rat)
  | [] => some (1, 0)
  | (m, c) :: rest => (expOfTerms rest).bind fun r =>
    if m = {} then some (r.1, c + r.2)
    else if m = { logs := [m.logs.headD 0] } ∧ 0 < m.logs.headD 0 ∧ c = c.num
    then some ((m.logs.headD 0 : Rat) ^ c.num * r.1, r.2) else none

theorem exp_times [Analytic K] (n : Int) (x : K) : exp (ofRat n * x) = exp x ^ n := by
  have natural (n : Nat) : exp (ofRat n * x) = exp x ^ n := by
    induction n with
    | zero => rw [Lean.Grind.Semiring.pow_zero, ofRat_nat 0, Lean.Grind.Semiring.zero_mul, ← ofRat_zero, exp_zero]
    | succ n ih =>
      rw [Rat.natCast_add, ofRat_add, ofRat_nat 1, Lean.Grind.Semiring.right_distrib, exp_plus, ih,
        Lean.Grind.Semiring.one_mul, Lean.Grind.Semiring.pow_succ]
  cases n with
  | ofNat n => exact (natural n).trans (Lean.Grind.Field.zpow_natCast _ n).symm
  | negSucc n =>
    rw [pow_negSucc, ← natural, show ((Int.negSucc n : Int) : Rat) = -((n + 1 : Nat) : Rat) from rfl, ofRat_neg,
      Lean.Grind.Ring.neg_mul]
    exact Lean.Grind.Field.eq_inv_of_mul_eq_one ((Lean.Grind.CommSemiring.mul_comm ..).trans (exp_mul_exp_neg _))

theorem expOfTerms_value [Analytic K] {ts r} (h : expOfTerms ts = some r) :
    exp (termsValue ts : K) = ofRat r.1 * exp (ofRat r.2) := by
  induction ts generalizing r with
  | nil => cases h; rw [termsValue, ofRat_one, ofRat_zero, Lean.Grind.Semiring.one_mul]
  | cons t rest ih =>
    obtain ⟨m, c⟩ := t
    obtain ⟨r', e, h⟩ := Option.bind_eq_some_iff.1 h
    rw [termsValue, exp_plus, ih e]
    clear ih e
    generalize m.logs.headD 0 = p at h
    split at h
    next e =>
      cases h
      simp only [e, monomialValue, sqrt_one, exp_zero, logProduct, Lean.Grind.Semiring.mul_one, ofRat_add, exp_plus]
      grind only
    split at h <;> cases h
    next _ e =>
    have undo : exp (log (ofRat p : K)) = ofRat p := Analytic.exp_log _ (ofRat_pos (Rat.natCast_pos.2 e.2.1))
    simp only [e.1, monomialValue, sqrt_one, exp_zero, logProduct, Lean.Grind.Semiring.mul_one, Lean.Grind.Semiring.one_mul]
    rw [congrArg (ofRat (K := K)) e.2.2, exp_times, undo, ofRat_mul, Lean.Grind.Semiring.mul_assoc]
    exact congrArg (· * _) (Lean.Grind.Field.NormNum.ofRat_zpow _ _).symm

/-- `c * exp e`. -/
def exponential (r : Rat × Rat) : Terms := [({ exponent := r.2 }, r.1)]

theorem exponential_value [Analytic K] (r) : (termsValue (exponential r) : K) = ofRat r.1 * exp (ofRat r.2) := by
  simp only [exponential, termsValue, monomialValue, sqrt_one, logProduct, Lean.Grind.Semiring.one_mul,
    Lean.Grind.Semiring.add_zero]

def expForm (a : Option Form) : Option Form := a.bind fun f =>
  if f.bottom = constantTerms 1 then (expOfTerms f.top).bind fun r => polynomial (exponential r) else none

theorem expForm_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (exp x) (expForm a) :=
  sound_bind ha fun f ⟨_, e⟩ => sound_if fun one => by
    rw [one, constantTerms_value, ofRat_one, Lean.Grind.Semiring.mul_one] at e
    cases h : expOfTerms f.top with
    | none => exact sound_none
    | some r => exact sound_polynomial (by rw [exponential_value, ← expOfTerms_value h, e])

def symExp_eval (a) := withForm (exp_eval (boxOf a)) (expForm (formOf a))

theorem symExp_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (exp x) (symExp_eval a) :=
  sound_withForm (exp_sound (boxOf_sound ha)) (expForm_sound (formOf_sound ha))

/-- A guess at the logarithm of a quotient of single terms. `logForm` checks it, by its exponential. -/
def logTerms : Form → Terms
  | ⟨(m, c) :: _, (m', c') :: _⟩ =>
    addLogs 1 (addLogs (-1) (constantTerms (m.exponent - m'.exponent)) (factorsFrom 200 2 (c / c').den))
      (factorsFrom 200 2 (c / c').num.toNat)
  | _ => []

def logForm (a : Option Form) : Option Form := a.bind fun f =>
  choose_eval (eq_eval (formRatio (formAdd (formMul (polynomial (constantTerms (-1))) a) (expForm (polynomial (logTerms f)))))
    (numeral_eval 0)) (polynomial (logTerms f)) none

theorem logForm_sound [Analytic K] {x : K} {a} (ha : Sound x a) : Sound (log x) (logForm a) :=
  sound_bind ha fun f _ =>
    sound_cases (eq_sound (formRatio_sound (formAdd_sound
        (formMul_sound (sound_polynomial (constantTerms_value _)) ha)
        (expForm_sound (sound_polynomial rfl)))) (numeral_sound (n := 0)))
      (fun h => sound_polynomial (log_eq (by rw [ofRat_neg, ofRat_one] at h; grind only)).symm) fun _ => sound_none

/-- A negative argument has bounds only with `total`. Its closed form is that of `log (-x)`. -/
def symLog_eval (total : Bool) (a) :=
  withForm (eitherBox (log_eval total) a) (otherwise (logForm (formOf a)) (logForm (formOf (symNeg_eval a))))

theorem symLog_sound [Analytic K] {total} {x : K} {a} (ha : Sound x a) : Sound (log x) (symLog_eval total a) :=
  sound_withForm (sound_eitherBox ha log_sound) (sound_otherwise (logForm_sound (formOf_sound ha))
    (by rw [log, ← Analytic.log_neg]; exact logForm_sound (formOf_sound (symNeg_sound ha))))
