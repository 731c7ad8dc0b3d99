/-! Statements over Lean's own library. A name that starts with `valid` is true; the others are false. -/

theorem truncated_subtraction (a b : Nat) : a - b + b = a := sorry
theorem integer_division (a b : Int) (hb : b ≠ 0) : a / b * b = a := sorry
theorem rational_square (x : Rat) (h : 0 < x) : x ≤ x * x := sorry
theorem valid_subtraction (a b : Nat) (h : b ≤ a) : a - b + b = a := sorry
theorem half_exists (n : Nat) : ∃ k, n = 2 * k := sorry
theorem valid_successor_exists (n : Int) : ∃ k, n + 17 < k := sorry
theorem closed_claim : 2 + 2 = 5 := sorry
theorem proved_claim (n : Nat) : n ≤ n + 1 := by omega
def conjecture : Prop := ∀ n : Nat, n < 7
axiom assumed_claim (n : Nat) : n * n ≠ 9

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

def halve (n : Nat) : Nat := if h : n < 2 then 0 else halve (n / 2) + 1
decreasing_by omega

def classify : Nat → Option Bool → Int
  | 0, _ => -1
  | 3, some true => 7
  | _, _ => 1

theorem structural_recursion (xs : List Nat) : total xs ≤ xs.length * 3 := sorry
theorem valid_total_append (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys := sorry
theorem well_founded_recursion (n : Nat) : halve n ≤ 1 := sorry
theorem pattern_match (n : Nat) (b : Option Bool) : classify n b < 7 := sorry
theorem polymorphic_list {α : Type u} (xs : List α) (f : α → Nat) : xs.map f = xs.reverse.map f := sorry
theorem involution {n : Nat} (f : Fin n → Fin n) (h : ∀ i, f (f i) = i) : ∀ i, f i = i := sorry
theorem subtype_value (x : { n : Nat // 2 < n }) : 3 < x.val := sorry
theorem valid_subtype_value (x : { n : Nat // 2 < n }) : 3 ≤ x.val := sorry
theorem «odd name» («a b» : Nat) (x : Nat) (x : Int) (_ : 0 < x) (γ : Int) : «a b» + x ≠ γ := sorry
theorem classical_conditional (p : Nat → Prop) : (open Classical in if p 0 then 1 else 2) = 1 := sorry
theorem recurrence (x : Nat → Int) (c : Int) (h0 : x 0 = 1) (step : ∀ n, x (n + 1) = c * x n + 1) : x 3 ≠ 15 := sorry
theorem defining_equation (f : Int → Int) (a : Int) (hf : ∀ x, f x = x ^ 5 + a * x) : f 2 ≠ 36 := sorry

theorem undecided_hypothesis (c : Nat) (h : ∀ f : Nat → Nat, c ≤ f 0 + 1) : c = 0 := sorry
/-- The samples suggest `c = 1` as a counterexample, but a function that they omit violates `h` there. -/
theorem misleading_samples (c : Nat) (h : ∀ f : Nat → Nat, f 77 = f 78 + 1000 → c = 0) : c = 0 := sorry

opaque secret : Nat → Nat
theorem opaque_constant (n : Nat) : secret n = 0 := sorry

/-- Its `+` is not that of `Nat`. -/
def Score := Nat
instance : Add Score := ⟨fun (a b : Nat) => (max a b : Nat)⟩
theorem valid_user_instance (a : Score) : a + a = a := sorry

class Weighted (α : Type) where
  weight : α → Int
theorem user_class {α : Type} [Weighted α] (a : α) : 0 ≤ Weighted.weight a := sorry

namespace Shapes

structure Interval where
  low : Int
  high : Int
  is_ordered : low ≤ high

inductive Tree where
  | leaf
  | node (left : Tree) (right : Tree)

def Tree.size : Tree → Nat
  | .leaf => 0
  | .node left right => left.size + right.size + 1

def Tree.height : Tree → Nat
  | .leaf => 0
  | .node left right => max left.height right.height + 1

def IsMonotone (f : Nat → Int) : Prop := ∀ a b, a ≤ b → f a ≤ f b

section
variable (interval : Interval)

theorem proof_field : 0 < interval.high - interval.low := sorry
theorem valid_proof_field : 0 ≤ interval.high - interval.low := sorry
theorem inductive_type (tree : Tree) : tree.size ≤ tree.height := sorry
theorem quantified_hypothesis (f : Nat → Int) (h : IsMonotone f) (n : Nat) : 0 ≤ f n := sorry
private theorem private_claim (n : Nat) : n ≠ 4 := sorry
