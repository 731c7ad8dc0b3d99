/-- `f 0 + ... + f (n - 1)`. -/
def sumTo [Add α] [OfNat α 0] (n : Nat) (f : Nat → α) : α :=
  match n with
  | 0 => 0
  | n + 1 => sumTo n f + f n

theorem ofRat_sum (n : Nat) (f : Nat → Rat) : (ofRat (sumTo n f) : K) = sumTo n fun i => ofRat (f i) := by
  induction n with
  | zero => exact ofRat_zero
  | succ n ih => rw [sumTo, sumTo, ofRat_add, ih]

theorem sum_mono {n : Nat} {f g : Nat → K} (h : ∀ i < n, f i ≤ g i) : sumTo n f ≤ sumTo n g := by
  induction n with
  | zero => exact Std.le_refl _
  | succ n ih =>
    exact Lean.Grind.OrderedAdd.add_le_add (ih fun i hi => h i (by omega)) (h n (by omega))

theorem sum_congr {n : Nat} {f g : Nat → K} (h : ∀ i < n, f i = g i) : sumTo n f = sumTo n g :=
  Std.le_antisymm (sum_mono fun i hi => Std.le_of_eq (h i hi))
    (sum_mono fun i hi => Std.le_of_eq (h i hi).symm)

theorem sum_add (n : Nat) (f g : Nat → K) : sumTo n (fun i => f i + g i) = sumTo n f + sumTo n g := by
  induction n <;> simp only [sumTo, *] <;> grind only

theorem sum_scale (n : Nat) (c : K) (f : Nat → K) : sumTo n (fun i => c * f i) = c * sumTo n f := by
  induction n <;> simp only [sumTo, *] <;> grind only

theorem sum_zero (n : Nat) : sumTo n (fun _ => (0 : K)) = 0 := by
  induction n <;> simp only [sumTo, *, Lean.Grind.Semiring.add_zero]

/-- A list as a function. The definitions below read it only within its length. -/
def at1 [OfNat α 0] (v : List α) (i : Nat) : α := v.getD i 0

def at2 [OfNat α 0] (A : List (List α)) (i : Nat) : Nat → α := at1 (A.getD i [])

def at3 [OfNat α 0] (P : List (List (List α))) (i : Nat) : Nat → Nat → α := at2 (P.getD i [])

/-- The list `[f 0, ..., f (n - 1)]`. -/
def tabulate (n : Nat) (f : Nat → α) : List α := (List.range n).map f

theorem getD_map (f : α → β) (xs : List α) (i : Nat) {d : α} {e : β} (h : f d = e) :
    (xs.map f).getD i e = f (xs.getD i d) := by
  subst h; simp only [List.getD_eq_getElem?_getD, List.getElem?_map, Option.getD_map]

theorem at1_ofRat (v : List Rat) : at1 (v.map (ofRat (K := K))) = fun i => ofRat (at1 v i) :=
  funext fun i => getD_map _ v i ofRat_zero

theorem at2_ofRat (A : List (List Rat)) :
    at2 (A.map (List.map (ofRat (K := K)))) = fun i j => ofRat (at2 A i j) :=
  funext fun i => by rw [at2, getD_map _ A i List.map_nil, at1_ofRat]; rfl

theorem at3_ofRat (P : List (List (List Rat))) :
    at3 (P.map (List.map (List.map (ofRat (K := K))))) = fun i j k => ofRat (at3 P i j k) :=
  funext fun i => by rw [at3, getD_map _ P i List.map_nil, at2_ofRat]; rfl

/-- `read` recovers the exact value, if the datum gives one. -/
def Reads {γ : Type} (cast : γ → α) (read : α' → Option γ) : Prop :=
  ∀ x b c, Approx.rel x b → read b = some c → x = cast c

def readNumber : Box → Option Rat | .exact q => some q | _ => none

theorem reads_number : Reads (ofRat (K := K)) readNumber
  | _, .exact _, _, h, rfl => eq_of_exact h

def readList {γ : Type} (read : α' → Option γ) : List α' → Option (List γ)
  | [] => some []
  | b :: bs => (read b).bind fun c => (readList read bs).bind fun cs => some (c :: cs)

theorem reads_list {γ : Type} {cast : γ → α} {read : α' → Option γ} (h : Reads cast read) :
    Reads (List.map cast) (readList read) := fun xs bs cs (rel : Pointwise _ _ _) e => by
  induction rel generalizing cs with
  | nil => cases e; rfl
  | cons hx _ ih =>
    simp only [readList, Option.bind_eq_some_iff, Option.some.injEq] at e
    obtain ⟨c, ec, cs, ecs, rfl⟩ := e
    rw [h _ _ _ hx ec, ih _ ecs, List.map_cons]

theorem sound_read {γ : Type} {cast : γ → α} {read : α' → Option γ} {x : α} {y : β} {a} {k : γ → Option β'}
    (reads : Reads cast read) (h : Sound x a) (hk : ∀ c, x = cast c → Sound y (k c)) :
    Sound y ((a.bind read).bind k) := by
  cases e : a.bind read with
  | none => exact sound_none
  | some c =>
    obtain ⟨b, eb, ec⟩ := Option.bind_eq_some_iff.1 e
    exact hk c (reads _ _ _ (h.out b eb) ec)

def readMatrix (A : Option (List (List Box))) := A.bind (readList (readList readNumber))

theorem sound_matrix {A : List (List K)} {y : β} {a} {k : _ → Option β'} (h : Sound A a)
    (hk : ∀ Q, A = Q.map (List.map ofRat) → Sound y (k Q)) : Sound y ((readMatrix a).bind k) :=
  sound_read (reads_list (reads_list reads_number)) h hk

def readRows (P : Option (List (List (List Box)))) := P.bind (readList (readList (readList readNumber)))

theorem sound_rows {P : List (List (List K))} {y : β} {a} {k : _ → Option β'} (h : Sound P a)
    (hk : ∀ Q, P = Q.map (List.map (List.map ofRat)) → Sound y (k Q)) : Sound y ((readRows a).bind k) :=
  sound_read (reads_list (reads_list (reads_list reads_number))) h hk

theorem rel_tabulate {n : Nat} {f : Nat → α} {g : Nat → α'} (h : ∀ i < n, Approx.rel (f i) (g i)) :
    Approx.rel (tabulate n f) (tabulate n g) := by
  simp only [← List.mem_range] at h
  unfold tabulate
  generalize List.range n = is at h
  induction is with
  | nil => exact Pointwise.nil
  | cons i _ ih => exact Pointwise.cons (h i (.head _)) (ih fun j hj => h j (.tail _ hj))

def exactVector (n : Nat) (v : Nat → Rat) : List Box := tabulate n fun i => .exact (v i)

theorem rel_vector {n : Nat} {f : Nat → K} {v : Nat → Rat} (h : ∀ i < n, f i = ofRat (v i)) :
    Approx.rel (tabulate n f) (exactVector n v) :=
  rel_tabulate fun i hi => (sound_exact (h i hi)).out _ rfl

/-- Witnesses for one quantity: the numbers in its arguments, then the vectors that certify it. -/
abbrev Witnesses := List (List Rat × List (List Rat))

def certify (witnesses : Witnesses) (key : List Rat) (check : List (List Rat) → Option β') :=
  witnesses.findSome? fun w => if w.1 = key then check w.2 else none

theorem sound_certify {y : β} {witnesses key} {check : _ → Option β'} (h : ∀ W, Sound y (check W)) :
    Sound y (certify witnesses key check) :=
  ⟨fun b e => by
    obtain ⟨w, _, e⟩ := List.exists_of_findSome?_eq_some e
    exact (sound_if fun _ => h w.2).out b e⟩
