inductive Pointwise (R : α → β → Prop) : List α → List β → Prop
  | nil : Pointwise R [] []
  | cons {a b as bs} : R a b → Pointwise R as bs → Pointwise R (a :: as) (b :: bs)
instance : Approx (List α) (List α') := ⟨Pointwise Approx.rel⟩

def nil_eval (α' : Type) : Option (List α') := some []

theorem nil_sound : Sound ([] : List α) (nil_eval α') := sound_some Pointwise.nil

def cons_eval (a : Option α') (as : Option (List α')) :=
  a.bind fun a => as.bind fun as => some (a :: as)

theorem cons_sound {x : α} {xs : List α} {a : Option α'} {as} (h : Sound x a) (hs : Sound xs as) :
    Sound (x :: xs) (cons_eval a as) :=
  sound_bind h fun _ h => sound_bind hs fun _ hs => sound_some (Pointwise.cons h hs)

def fold_eval (f : Option α' → Option β' → Option β') (e : Option β') (as : Option (List α')) :=
  as.bind fun as => as.foldr (fun a => f (some a)) e

theorem sound_fold {g : List α → β} {xs as e} {f : Option α' → Option β' → Option β'} (hs : Sound xs as) (nil : Sound (g []) e)
    (cons : ∀ x xs a r, Sound x a → Sound (g xs) r → Sound (g (x :: xs)) (f a r)) :
    Sound (g xs) (fold_eval f e as) :=
  sound_bind hs fun bs (h : Pointwise _ _ _) => by
    clear hs
    induction h with
    | nil => exact nil
    | cons h _ ih => exact cons _ _ _ _ (sound_some h) ih

def map_eval (as : Option (List α')) (f : Option α' → Option β') :=
  fold_eval (fun a => cons_eval (f a)) (nil_eval β') as

theorem map_sound {xs : List α} {f : α → β} {as} {g : Option α' → Option β'} (hs : Sound xs as)
    (h : ∀ x a, Sound x a → Sound (f x) (g a)) : Sound (xs.map f) (map_eval as g) :=
  sound_fold hs nil_sound fun _ _ _ _ hx hr => cons_sound (h _ _ hx) hr

theorem unmapped {xs : List α} {as : Option (List α')} (h : Sound (xs.map fun x => x) as) : Sound xs as :=
  List.map_id' xs ▸ h

def append_eval (as bs : Option (List α')) := fold_eval cons_eval bs as

theorem append_sound {xs ys : List α} {as bs : Option (List α')} (ha : Sound xs as) (hb : Sound ys bs) :
    Sound (xs ++ ys) (append_eval as bs) :=
  sound_fold (g := (· ++ ys)) ha hb fun _ _ _ _ => cons_sound

def flatMap_eval (as : Option (List α')) (f : Option α' → Option (List β')) :=
  fold_eval (fun a => append_eval (f a)) (nil_eval β') as

theorem flatMap_sound {xs : List α} {f : α → List β} {as} {g : Option α' → Option (List β')} (hs : Sound xs as)
    (h : ∀ x a, Sound x a → Sound (f x) (g a)) : Sound (xs.flatMap f) (flatMap_eval as g) :=
  sound_fold (g := List.flatMap f) hs nil_sound fun _ _ _ _ hx hr => append_sound (h _ _ hx) hr

/-- The entries that satisfy `p`, in order. -/
def keep (xs : List α) (p : α → Prop) : List α := xs.foldr (fun x rest => if p x then x :: rest else rest) []

def keep_eval (as : Option (List α')) (p : Option α' → Option Bool) :=
  fold_eval (fun a r => choose_eval (p a) (cons_eval a r) r) (nil_eval α') as

theorem keep_sound {xs : List α} {p : α → Prop} {as} {g : Option α' → Option Bool} (hs : Sound xs as)
    (h : ∀ x a, Sound x a → Sound (p x) (g a)) : Sound (keep xs p) (keep_eval as g) :=
  sound_fold (g := (keep · p)) hs nil_sound fun _ _ _ _ hx hr =>
    choose_sound (h _ _ hx) (cons_sound hx hr) hr

def all_eval (as : Option (List α')) (p : Option α' → Option Bool) :=
  fold_eval (fun a => and_eval (p a)) (some true) as

theorem all_sound {xs : List α} {p : α → Prop} {as} {g : Option α' → Option Bool} (hs : Sound xs as)
    (h : ∀ x a, Sound x a → Sound (p x) (g a)) : Sound (∀ x ∈ xs, p x) (all_eval as g) :=
  sound_fold (g := fun xs => ∀ x ∈ xs, p x) hs (sound_true nofun) fun _ _ _ _ hx hr =>
    sound_congr (and_sound (h _ _ hx) hr) List.forall_mem_cons.symm

def any_eval (as : Option (List α')) (p : Option α' → Option Bool) :=
  not_eval (all_eval as fun a => not_eval (p a))

theorem any_sound {xs : List α} {p : α → Prop} {as} {g : Option α' → Option Bool} (hs : Sound xs as)
    (h : ∀ x a, Sound x a → Sound (p x) (g a)) : Sound (∃ x ∈ xs, p x) (any_eval as g) :=
  sound_congr (not_sound (all_sound hs fun _ _ hx => not_sound (h _ _ hx)))
    (by simp only [Classical.not_forall, Classical.not_not, exists_prop])

theorem foldr_sound {xs : List α} {f : α → β → β} {y : β} {as e} {g : Option α' → Option β' → Option β'}
    (h : ∀ x a, Sound x a → ∀ y b, Sound y b → Sound (f x y) (g a b)) (he : Sound y e)
    (hs : Sound xs as) : Sound (xs.foldr f y) (fold_eval g e as) :=
  sound_fold (g := List.foldr f y) hs he fun _ _ _ _ hx hr => h _ _ hx _ _ hr

/-- The number of entries. -/
def len (xs : List α) : Int := xs.length

def len_eval (as : Option (List α')) : Option Int := as.bind fun as => some as.length

theorem pointwise_length {R : α → β → Prop} {xs ys} (h : Pointwise R xs ys) :
    xs.length = ys.length := by
  induction h <;> simp only [List.length_cons, List.length_nil, *]

theorem len_sound {xs : List α} {as : Option (List α')} (hs : Sound xs as) : Sound (len xs) (len_eval as) :=
  sound_bind hs fun _ h => sound_some (congrArg Int.ofNat (pointwise_length h))

/-- `xs⟦i⟧` is entry `i`, counted from 0. Out of range it is undefined: lists are never padded. -/
def entry [Nonempty α] (xs : List α) : Int → α
  | .ofNat i => xs[i]?.getD undefined
  | .negSucc _ => undefined
local notation:max (priority := high) xs:max "⟦" i "⟧" => entry xs i

def entry_eval (as : Option (List α')) (i : Option Int) : Option α' :=
  as.bind fun as => i.bind fun | .ofNat i => as[i]? | .negSucc _ => none

theorem entry_sound [Nonempty α] {xs : List α} {i : Int} {as : Option (List α')} {j} (hs : Sound xs as) (hi : Sound i j) :
    Sound (entry xs i) (entry_eval as j) :=
  sound_bind hs fun bs (h : Pointwise _ _ _) => sound_int hi (by
    clear hs hi
    cases i with
    | negSucc => exact sound_none
    | ofNat i =>
      induction h generalizing i with
      | nil => exact sound_none
      | cons h _ ih =>
        cases i with
        | zero => exact sound_some h
        | succ i => exact ih i)

/-- The integers `0, 1, ..., n - 1`. -/
def range (n : Int) : List Int := (List.range n.toNat).map Int.ofNat

def range_eval (n : Option Int) := n.bind fun n => some (range n)

theorem range_sound {n : Int} {a} (h : Sound n a) : Sound (range n) (range_eval a) :=
  sound_int h (sound_some (by
    induction range n with
    | nil => exact Pointwise.nil
    | cons _ _ ih => exact Pointwise.cons rfl ih))

def sum [Add α] [OfNat α 0] (xs : List α) : α := xs.foldr (· + ·) 0

def prod [Mul α] [OfNat α 1] (xs : List α) : α := xs.foldr (· * ·) 1

/-- Combine the entries of a nonempty list with `f`. -/
def reduce [Nonempty α] (f : α → α → α) : List α → α
  | [] => undefined
  | x :: rest => rest.foldr f x

def maximum [Nonempty α] [LE α] (xs : List α) : α := reduce larger xs

def minimum [Nonempty α] [LE α] (xs : List α) : α := reduce smaller xs

def reduce_eval (f : Option α' → Option α' → Option α') (as : Option (List α')) : Option α' :=
  as.bind fun | [] => none | a :: rest => fold_eval f (some a) (some rest)

theorem reduce_sound [Nonempty α] {xs : List α} {f : α → α → α} {as : Option (List α')} {g}
    (h : ∀ x a, Sound x a → ∀ y b, Sound y b → Sound (f x y) (g a b)) (hs : Sound xs as) :
    Sound (reduce f xs) (reduce_eval g as) :=
  sound_bind hs fun bs (hs : Pointwise _ _ _) => by
    cases hs with
    | nil => exact sound_none
    | cons hx hr => exact foldr_sound h (sound_some hx) (sound_some hr)

/-- `G` applied `k` times to `x`. -/
def iterate (G : α → α) (x : α) : Nat → α
  | 0 => x
  | k + 1 => G (iterate G x k)

/-- The function `f` that is defined by `f = step f`. A call nested over 10000 deep is undefined. -/
def recursion [Nonempty α] (step : α → α) : α := iterate step undefined 10000

def recursion_eval (fail : β) (step : β → β) : β := iterate step fail 10000

theorem recursion_sound {γ : Type} [Nonempty α] (R : α → γ → Prop) {step step' fail} (base : ∀ f, R f fail)
    (h : ∀ f g, R f g → R (step f) (step' g)) : R (recursion step) (recursion_eval fail step') := by
  unfold recursion recursion_eval
  generalize 10000 = depth
  induction depth with
  | zero => exact base _
  | succ _ ih => exact h _ _ ih

/-- `x`, provided that the precondition `p` is met. -/
def provided [Nonempty α] (p : Prop) (x : α) : α := if p then x else undefined

def provided_eval (c : Option Bool) (a : Option α') := choose_eval c a none

theorem provided_sound [Nonempty α] {p : Prop} {x : α} {c} {a : Option α'} (hp : Sound p c) (h : Sound x a) :
    Sound (provided p x) (provided_eval c a) := choose_sound hp h sound_none

def pair_eval (a : Option α') (b : Option β') := a.bind fun a => b.bind fun b => some (a, b)
def fst_eval (a : Option (α' × β')) := a.bind fun a => some a.1
def snd_eval (a : Option (α' × β')) := a.bind fun a => some a.2
instance : Approx (α × β) (α' × β') := ⟨fun x b => Approx.rel x.1 b.1 ∧ Approx.rel x.2 b.2⟩

theorem pair_sound {x : α} {y : β} {a : Option α'} {b : Option β'} (ha : Sound x a) (hb : Sound y b) :
    Sound (x, y) (pair_eval a b) :=
  sound_bind ha fun _ ha => sound_bind hb fun _ hb => sound_some ⟨ha, hb⟩

theorem fst_sound {x : α × β} {a : Option (α' × β')} (h : Sound x a) : Sound x.1 (fst_eval a) :=
  sound_bind h fun _ h => sound_some h.1

theorem snd_sound {x : α × β} {a : Option (α' × β')} (h : Sound x a) : Sound x.2 (snd_eval a) :=
  sound_bind h fun _ h => sound_some h.2
