import Exactcheck.Export

/-! Split a statement into binders and a conclusion, with type binders instantiated. -/

open Lean Meta Elab

namespace Exactcheck

def parseSyntax (category : Name) (text : String) : CoreM Syntax := do
  ofExcept (Parser.runParserCategory (← getEnv) category text)

/-- Throw the first error that was logged, and clear the log. -/
def throwLoggedError : CoreM Unit := do
  let messages ← Core.getAndEmptyMessageLog
  if let some message := messages.toList.find? (·.severity == .error) then throwError message.data

def elaborateTerm (text : String) (expectedType? : Option Expr) : TermElabM Expr := Term.withoutErrToSorry do
  let term ← Term.elabTermEnsuringType (← parseSyntax `term text) expectedType?
  Term.synthesizeSyntheticMVarsNoPostponing
  throwLoggedError
  instantiateMVars term

/-- Source text that elaborates to `term` again, with as few annotations as possible. -/
def formatRoundTrip? (term : Expr) (allowsExplicit := true) : TermElabM (Option String) := do
  let mut options := (← getOptions).setBool `pp.proofs true |>.setBool `pp.deepTerms true
    |>.setBool `pp.funBinderTypes true |>.set `pp.maxSteps (100000 : Nat)
  for flags in [[], [`pp.coercions.types], [`pp.numericTypes], [`pp.analyze]] ++ (if allowsExplicit then [[`pp.explicit]] else []) do
    options := flags.foldl (·.setBool · true) options
    let text := (← withOptions (fun _ => options) (ppExpr term)).pretty (width := 1000000)
    let isSame ← tryCatchRuntimeEx (withoutModifyingState do
      let other ← elaborateTerm text (← inferType term)
      return !other.hasExprMVar && !other.hasSorry && (← withTransparency .instances (isDefEq term other)))
      (fun _ => pure false)
    if isSame && !text.contains '\n' then return text
  return none

/-- `name` with the lowest universe levels at which its type binders admit `Fin n` and `ℝ`. -/
def instantiateUniverses (info : ConstantInfo) : Expr :=
  .const info.name <| info.levelParams.map fun parameter =>
    if (info.type.find? (· == .sort (.param parameter))).isSome then .succ .zero else .zero

/-- Remove the hypotheses named `drop` from the leading binders of `statement`. -/
def dropHypotheses (statement : Expr) (drop : Array String) : MetaM Expr :=
  forallTelescope statement fun xs conclusion => do
    let getName (x : Expr) := return (← x.fvarId!.getUserName).eraseMacroScopes.toString
    let hypotheses ← xs.filterM isProof
    let names ← hypotheses.mapM getName
    if let some name := drop.find? (!names.contains ·) then
      throwError "there is no hypothesis {name}; the hypotheses are {names.toList}"
    let dropped ← hypotheses.filterM fun x => return drop.contains (← getName x)
    let result ← mkForallFVars (xs.filter (!dropped.contains ·)) conclusion
    if result.hasFVar then throwError "cannot drop {drop.toList}: the rest of the statement mentions the proof"
    return result

/-- The proposition to refute, and its source text. -/
def getStatement (name : Name) (drop : Array String) : TermElabM (Expr × String) := do
  let constant := instantiateUniverses (← getConstInfo name)
  let levels := constant.constLevels!.map toString
  let text := s!"@{← unresolveNameGlobal name}" ++ if levels.isEmpty then "" else s!".\{{", ".intercalate levels}}"
  let (statement, text) ←
    if ← isProof constant then pure (← inferType constant, s!"type_of% {text}")
    else if ← isProp constant then pure (constant, text)
    else throwError "{name} is not a theorem, an axiom or a definition of type Prop"
  if drop.isEmpty then return (statement, text)
  let unfolded ← if statement == constant then unfoldDefinition statement else pure statement
  let statement ← dropHypotheses unfolded drop
  let some text ← formatRoundTrip? statement | throwError "cannot print {name} without {drop.toList}"
  return (statement, s!"({text})")

/-- `statement` with `False` as its conclusion. -/
def makeVacuityClaim (statement : Expr) : MetaM Expr := do
  forallTelescope ((← unfoldDefinition? statement).getD statement) fun xs _ => mkForallFVars xs (mkConst ``False)

structure BinderOptions where
  /-- Source text for the binders that the user fixed, by name. -/
  fixed : Std.HashMap String String
  /-- The candidates for a type binder, in order. `fun size => …` adds a variable. -/
  typeCandidates : Array (String × Expr)

structure SplitStatement where
  binders : Array Json
  conclusion : Json
  equations : Array Json

def mentionsChosenType (type : Expr) (chosenTypes : Array Expr) : Bool :=
  type.getAppArgs.any chosenTypes.contains

/-- Read `hypothesis` as a definition of `function`, if it has the form `∀ xs, function xs = rhs` or
`∀ n xs, function (n + k) xs = rhs`. The result is `k`, and `rhs` as a function of `n`, the `k` earlier
terms and `xs`. Premises are ignored: a function that satisfies the equation everywhere satisfies them. -/
def solveDefinition? (function hypothesis : Expr) : MetaM (Option (Nat × Expr)) :=
  forallTelescope hypothesis fun xs body => do
    let some (left, right) := body.eq?.map (·.2) <|> body.iff? | return none
    let parameters ← xs.filterM (not <$> isProof ·)
    let isClosed (term : Expr) := (function :: xs.toList).all (!term.containsFVar ·.fvarId!)
    unless left.getAppFn == function do return none
    let arguments := left.getAppArgs
    if arguments == parameters then
      let definition ← mkLambdaFVars parameters right
      return if isClosed definition then some (0, definition) else none
    let (some n, some successor) := (parameters[0]?, arguments[0]?) | return none
    let_expr HAdd.hAdd type _ _ _ base offset := successor | return none
    let some order := offset.nat? | return none
    unless type.isConstOf ``Nat && base == n && 0 < order && order ≤ 4 && (← inferType function).isArrow do
      return none
    unless arguments.extract 1 == parameters.extract 1 do return none
    let earlier := (Array.range order).map fun k => mkApp function (if k == 0 then n else mkNatAdd n (mkNatLit k))
    let declarations ← earlier.mapM fun term => return (`previous, ← inferType term)
    withLocalDeclsDND declarations fun previous => do
      let step := right.replace fun term => (earlier.idxOf? term).map (previous[·]!)
      let definition ← mkLambdaFVars (#[n] ++ previous ++ parameters.extract 1) step
      return if isClosed definition then some (order, definition) else none

/-- The hypotheses among `locals` that define a function variable. The text of a definition takes the other
variables that it mentions as parameters. -/
def exportDefinitions (locals : Array Expr) : ExportM (Array Json) := do
  let getId (x : Expr) := return toJson ((← read).variableIds.get? x.fvarId!)
  let mut definitions := #[]
  for function in locals do
    if (← isProof function) || !(← whnf (← inferType function)).isForall then continue
    for hypothesis in ← locals.filterM (isProof ·) do
      let some (order, definition) ← solveDefinition? function (← inferType hypothesis) | continue
      let mentioned ← (collectFVars {} definition).addDependencies
      let parameters := locals.filter (mentioned.fvarSet.contains ·.fvarId!)
      if parameters.contains function || (← parameters.anyM (isProof ·)) then continue
      let some text ← (formatRoundTrip? (← mkLambdaFVars parameters definition)).run' | continue
      definitions := definitions.push <| .mkObj [("variable_id", ← getId function),
        ("hypothesis_id", ← getId hypothesis), ("order", toJson order), ("term", ← exportTerm definition),
        ("text", .str text), ("parameter_ids", .arr (← parameters.mapM getId))]
  return definitions

/-- Export the leading binders of `statement`. The result is the first class without an instance, if any. -/
partial def splitStatement (options : BinderOptions) (statement : Expr) (chosenTypes : Array Expr := #[])
    (binders : Array Json := #[]) : ExportM (Except String SplitStatement) := do
  let statement ← instantiateMVars statement.consumeMData.headBeta
  if let .letE _ _ value body _ := statement then
    return ← splitStatement options (body.instantiate1 value) chosenTypes binders
  let .forallE binderName type body info := statement | do
    if let .const name _ := statement.getAppFn then
      if (← read).isUserConstant name && !(← isRecursiveDefinition name) then
        if let some unfolded@(.forallE ..) ← unfoldDefinition? statement then
          return ← splitStatement options unfolded chosenTypes binders
    let locals := (← getLCtx).getFVars
    return .ok { binders, conclusion := ← exportTerm statement, equations := ← exportDefinitions locals }
  let name := binderName.eraseMacroScopes.toString
  let type := type.cleanupAnnotations
  let makeBinder (role : String) (fields : List (String × Json)) : Json :=
    .mkObj ([("role", .str role), ("name", .str name), ("is_accessible", toJson !binderName.hasMacroScopes)] ++ fields)
  let substitute (value : Expr) (binders : Array Json) (chosenTypes := chosenTypes) :=
    splitStatement options (body.instantiate1 value) chosenTypes binders
  if let some text := options.fixed[name]? then
    let value ← try (elaborateTerm text type).run' catch error =>
      throwError "--fix {name}: {error.toMessageData}"
    if value.hasSorry then throwError "--fix {name}: the value contains sorry"
    if value.hasFVar || value.hasExprMVar || type.hasFVar then
      throwError "--fix {name}: the value or its type depends on a variable; fix that variable too"
    return ← substitute value (binders.push (makeBinder "fixed" [("text", .str text)]))
  if info.isInstImplicit then
    let isProposition ← isProp type
    if (← getLibraryClass? type).isSome || isProposition then
      if let .some value ← trySynthInstance type then
        return ← substitute value (binders.push (makeBinder "instance" []))
      if !isProposition || mentionsChosenType type chosenTypes then
        return .error (type.getForallBody.getAppFn.constName?.getD `instance).toString
  if type.isSort && !type.isProp then
    let mut failure := "Sort"
    for (text, candidate) in options.typeCandidates do
      let saved ← get
      let result ← lambdaTelescope candidate fun sizes value => withVariableIds sizes fun ids => do
        unless ← isDefEq (← inferType value) type do return .error "Sort"
        let binder := makeBinder "type" [("text", .str text), ("sizes", toJson ids), ("type", ← exportTerm value)]
        substitute value (binders.push binder) (chosenTypes.push value)
      match result with
      | .ok _ => return result
      | .error className => set saved; if failure == "Sort" then failure := className
    return .error failure
  let typeNode ← exportTerm type
  withLocalDecl binderName info type fun x => withVariableIds #[x] fun ids => do
    let role := if ← isProp type then "hypothesis" else "variable"
    substitute x (binders.push (makeBinder role [("id", toJson ids[0]!), ("type", typeNode)]))

end Exactcheck
