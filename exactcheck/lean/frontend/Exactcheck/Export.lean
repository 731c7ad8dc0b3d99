import Lean

/-!
Export elaborated terms as JSON for the evaluator. `program.py` lists the node types.

Proofs and the canonical instances of library classes are erased, so the evaluator resolves no type class.
A constant without an evaluation rule is unfolded, or exported as `unsupported`.
-/

open Lean Meta

namespace Exactcheck

/-- The signature of an evaluation rule. -/
structure Primitive where
  /-- The types passed to the rule: the index of an explicit argument, or -1 for the result. -/
  types : Array Int
  /-- The head constants allowed for the first of `types`; `pi` is a function type. Empty allows all. -/
  carriers : Array String
  deriving FromJson

structure ExportContext where
  primitives : Std.HashMap Name Primitive
  /-- Type constructors that the evaluator represents natively. -/
  nativeTypes : NameSet
  isUserConstant : Name → Bool
  variableIds : FVarIdMap Nat := {}
  unfoldDepth : Nat := 0

structure ExportState where
  /-- Definitions and inductive types that were exported or are pending. -/
  seen : NameSet := {}
  pending : Array Name := #[]
  nextVariableId : Nat := 0
  nodeCount : Nat := 0
  unsupportedCount : Nat := 0

abbrev ExportM := ReaderT ExportContext (StateRefT ExportState MetaM)

def maxNodeCount := 200000
def maxUnfoldDepth := 24

def makeNode (kind : String) (fields : Array Json := #[]) : Json := .arr (#[.str kind] ++ fields)
def exportName (name : Name) : Json := .str name.toString

def makeUnsupported (name : Name) : ExportM Json := do
  modify fun state => { state with unsupportedCount := state.unsupportedCount + 1 }
  return makeNode "unsupported" #[exportName (privateToUserName name)]

def requireDeclaration (name : Name) : ExportM Unit :=
  modify fun state =>
    if state.seen.contains name then state
    else { state with seen := state.seen.insert name, pending := state.pending.push name }

def withVariableIds (xs : Array Expr) (action : Array Nat → ExportM α) : ExportM α := do
  let first ← modifyGet fun state =>
    (state.nextVariableId, { state with nextVariableId := state.nextVariableId + xs.size })
  let ids := (Array.range xs.size).map (first + ·)
  let extend known := (xs.zip ids).foldl (fun known (x, id) => known.insert x.fvarId! id) known
  withReader (fun context => { context with variableIds := extend context.variableIds }) (action ids)

/-- Classes whose instances are all equal, so that it is irrelevant which one a term uses. -/
def subsingletonClasses : List Name := [``Decidable, `Fintype, `LocallyFiniteOrder]

def getLibraryClass? (type : Expr) : ExportM (Option Name) := do
  return (← isClass? type).filter (!(← read).isUserConstant ·)

/-- Whether `term` is built from library instances alone, so that its carrier type determines it. -/
partial def isCanonicalInstance (term : Expr) : ExportM Bool := do
  if ← isProof term then return true
  let some className ← getLibraryClass? (← inferType term) | return false
  if subsingletonClasses.contains className then return true
  lambdaTelescope term fun _ body => do
    let .const name _ := body.getAppFn | return body.getAppFn.isFVar
    if (← read).isUserConstant name then return false
    unless name == ``inferInstance || (← isInstance name) || (← isProjectionFn name) do return false
    let info ← getFunInfoNArgs body.getAppFn body.getAppNumArgs
    (body.getAppArgs.zip info.paramInfo).allM fun (argument, parameter) =>
      if parameter.isInstImplicit then isCanonicalInstance argument else pure true

/-- Whether every instance of a library class among the arguments of `term` is canonical. -/
def hasCanonicalInstances (term : Expr) : ExportM Bool := do
  let info ← getFunInfoNArgs term.getAppFn term.getAppNumArgs
  (term.getAppArgs.zip info.paramInfo).allM fun (argument, parameter) => do
    if parameter.isInstImplicit && (← getLibraryClass? (← inferType argument)).isSome then
      isCanonicalInstance argument
    else pure true

/-- Unfold abbreviations and the user's type synonyms. A library synonym changes the instances, and stays. -/
partial def unfoldType (type : Expr) : ExportM Expr := do
  let type ← whnfCore type
  let .const name _ := type.getAppFn | return type
  if (← read).nativeTypes.contains name then return type
  if (← read).isUserConstant name || (← isReducible name) then
    if let some body ← withDefault (unfoldDefinition? type) then return ← unfoldType body
  return type

def isAllowedCarrier (primitive : Primitive) (type : Expr) : ExportM Bool := do
  if primitive.carriers.isEmpty then return true
  match (← unfoldType type).getAppFn with
  | .const name _ => return primitive.carriers.contains name.toString || (← isProjectionFn name)
  | .forallE .. => return primitive.carriers.contains "pi"
  | .sort _ => return primitive.carriers.contains "Prop"
  | _ => return true

/-- Replace a class projection by the field of its instance. -/
def unfoldClassProjection? (term : Expr) (info : ProjectionFunctionInfo) : MetaM (Option Expr) := do
  let arguments := term.getAppArgs
  let some field ← project? arguments[info.numParams]! info.i | return none
  return field.beta (arguments.extract (info.numParams + 1))

def applyArguments (function : Json) (arguments : Array Json) : Json :=
  if arguments.isEmpty then function else makeNode "apply" #[function, .arr arguments]

mutual

partial def exportTerm (term : Expr) : ExportM Json := withIncRecDepth do
  if (← modifyGet fun s => (s.nodeCount, { s with nodeCount := s.nodeCount + 1 })) > maxNodeCount then
    throwError "the statement and its definitions have more than {maxNodeCount} subterms"
  match term with
  | .mdata _ body => return ← exportTerm body
  | .lit (.natVal value) => return makeNode "literal" #[.str (toString value)]
  | .lit _ => return ← makeUnsupported ``String
  | .sort level => return makeNode "type" #[if level.isAlwaysZero then "Prop" else "Sort", .arr #[]]
  | _ => pure ()
  if ← isProof term then return makeNode "erased"
  let type ← inferType term
  if let some proposition := type.app1? ``Decidable then
    return makeNode "primitive" #["Decidable.decide", .arr #[], .arr #[← exportTerm proposition]]
  if (← getLibraryClass? type).isSome then
    if ← isCanonicalInstance term then return makeNode "erased"
  match term with
  | .lam name domain body info => exportBinder "lambda" name domain body info
  | .forallE name domain body info =>
    let kind ← if !(← isProp term) then pure "pi" else if ← isProp domain then pure "implies" else pure "forall"
    exportBinder kind name domain body info
  | .letE name domain value body _ =>
    if (← isTypeFormer value) || (← isClass? domain).isSome then exportTerm (body.instantiate1 value)
    else return applyArguments (← exportBinder "lambda" name domain body .default) #[← exportTerm value]
  | .proj structureName index value => exportProjection structureName index value
  | _ =>
    match term.getAppFn with
    | .const name _ =>
      if let .sort level ← whnfCore type then
        unless level.normalize.isZero do return ← exportType term name
      exportConstant term name
    | .fvar id =>
      let some index := (← read).variableIds.get? id | makeUnsupported (← id.getUserName)
      exportApplication (makeNode "variable" #[toJson index]) term.getAppArgs
    | .mvar _ => makeUnsupported `metavariable
    | .lam .. =>
      -- A type or an instance is substituted, so that the body sees whether its instances are canonical.
      if ← term.getAppArgs.anyM fun x => do isTypeFormer x <||> (return (← isClass? (← inferType x)).isSome) then
        exportTerm term.headBeta
      else exportApplication (← exportTerm term.getAppFn) term.getAppArgs
    | function => exportApplication (← exportTerm function) term.getAppArgs

partial def exportApplication (function : Json) (arguments : Array Expr) : ExportM Json :=
  return applyArguments function (← arguments.mapM exportTerm)

partial def exportBinder (kind : String) (name : Name) (domain body : Expr) (info : BinderInfo) :
    ExportM Json := do
  let domainNode ← if kind == "lambda" then pure (makeNode "erased") else exportTerm domain
  withLocalDecl name info domain fun x => withVariableIds #[x] fun ids =>
    return makeNode kind
      #[toJson ids[0]!, exportName name.eraseMacroScopes, domainNode, ← exportTerm (body.instantiate1 x)]

partial def exportProjection (structureName : Name) (index : Nat) (value : Expr) : ExportM Json := do
  if (← getLibraryClass? (← inferType value)).isSome then
    if let some field ← project? value index then return ← exportTerm field
    if ← isCanonicalInstance value then return ← makeUnsupported structureName
  if ← isOpaqueType structureName then return ← makeUnsupported structureName
  return makeNode "projection" #[exportName structureName, toJson index, ← exportTerm value]

/-- Native types whose constructors the evaluator does not model. -/
partial def isOpaqueType (name : Name) : ExportM Bool :=
  return (← read).nativeTypes.contains name && ![``Nat, ``Int, ``Fin, ``Bool, ``List].contains name

partial def exportType (type : Expr) (name : Name) : ExportM Json := do
  if (← read).nativeTypes.contains name then
    return makeNode "type" #[exportName name, .arr (← type.getAppArgs.mapM exportTerm)]
  let unfolded ← unfoldType type
  if unfolded != type then return ← exportTerm unfolded
  if let some className ← getLibraryClass? type then
    if subsingletonClasses.contains className then return makeNode "type" #["Instance", .arr #[]]
    return ← makeUnsupported name
  match ← getConstInfo name with
  | .inductInfo info =>
    if info.numIndices > 0 || !(← hasCanonicalInstances type) then return ← makeUnsupported name
    requireDeclaration name
    return makeNode "inductive" #[exportName name, .arr (← type.getAppArgs.mapM exportTerm)]
  | _ =>
    if (← isProjectionFn name) || (← isMatcher name) || (← read).isUserConstant name then exportConstant type name
    else makeUnsupported name

/-- Export `term` with at least `arity` arguments, by eta expansion if it has fewer. -/
partial def withArity (term : Expr) (arity : Nat) (action : ExportM Json) : ExportM Json := do
  if term.getAppNumArgs ≥ arity then return ← action
  exportTerm (← forallBoundedTelescope (← inferType term) (arity - term.getAppNumArgs) fun xs _ =>
    mkLambdaFVars xs (mkAppN term xs))

partial def exportConstant (term : Expr) (name : Name) : ExportM Json := do
  let info ← getConstInfo name
  let some primitive := (← read).primitives[name]? | exportWithoutRule term info
  let arity := info.type.getNumHeadForalls
  withArity term arity do
    let application := term.getAppPrefix arity
    let parameters := (← getFunInfoNArgs term.getAppFn arity).paramInfo
    let positions := (Array.range arity).filter (parameters[·]!.isExplicit)
    let explicit := positions.map (application.getAppArgs[·]!)
    -- A parameter's type selects the instance. Its argument may have a synonym of that type, such as `ℝ` for `ℝᵒᵈ`.
    let types ← primitive.types.mapM fun index => do
      let some position := if index < 0 then none else positions[index.toNat]? | inferType application
      return (← whnf (← inferType (term.getAppPrefix position))).bindingDomain!.cleanupAnnotations
    unless (← hasCanonicalInstances application) && (← (types.take 1).allM (isAllowedCarrier primitive)) do
      return ← exportWithoutRule term info
    let node := makeNode "primitive"
      #[exportName name, .arr (← types.mapM exportTerm), .arr (← explicit.mapM exportTerm)]
    exportApplication node (term.getAppArgs.extract arity)

partial def exportWithoutRule (term : Expr) (info : ConstantInfo) : ExportM Json := do
  let name := info.name
  let arguments := term.getAppArgs
  if let some projection ← getProjectionFnInfo? name then
    return ← withArity term (projection.numParams + 1) do
      let structureName := (← getConstInfoCtor projection.ctorName).induct
      if (← getLibraryClass? (← inferType arguments[projection.numParams]!)).isSome then
        if let some field ← unfoldClassProjection? term projection then return ← exportUnfolded term name field
      exportApplication (← exportProjection structureName projection.i arguments[projection.numParams]!)
        (arguments.extract (projection.numParams + 1))
  match info with
  | .ctorInfo constructor =>
    if ← isOpaqueType constructor.induct then return ← makeUnsupported name
    withArity term (constructor.numParams + constructor.numFields) do
      return makeNode "constructor" #[exportName constructor.induct, toJson constructor.cidx,
        .arr (← (arguments.extract constructor.numParams).mapM exportTerm)]
  | .recInfo recursor => withArity term (recursor.getMajorIdx + 1) (exportRecursor term recursor)
  | .inductInfo family =>
    if family.numIndices > 0 || family.isRec then return ← makeUnsupported name
    withArity term family.numParams do
      if ← isProp term then exportUnfolded term name (← unfoldPredicate term family) else makeUnsupported name
  | .defnInfo definition =>
    let isRecursive ← isRecursiveDefinition name
    let isOwn := (← read).isUserConstant name && !(← isMatcherLike name)
    if (isRecursive || isOwn) && (← hasCanonicalInstances term) then
      requireDeclaration name
      return ← exportApplication (makeNode "definition" #[exportName name]) arguments
    if isRecursive then return ← makeUnsupported name
    withArity term definition.value.getNumHeadLambdas do
      exportUnfolded term name ((info.instantiateValueLevelParams! term.getAppFn.constLevels!).beta arguments)
  | _ => makeUnsupported name

partial def isMatcherLike (name : Name) : ExportM Bool :=
  return (← isMatcher name) || isAuxRecursor (← getEnv) name || (privateToUserName name).isInternal

/-- Export `body` in place of `term`. If the unfolding of a library constant is unsupported, name that constant. -/
partial def exportUnfolded (term : Expr) (name : Name) (body : Expr) : ExportM Json := do
  if (← read).isUserConstant name || (← isMatcherLike name) then return ← exportTerm body
  if (← read).unfoldDepth ≥ maxUnfoldDepth then return ← makeUnsupported name
  let before ← get
  let node ← withReader (fun context => { context with unfoldDepth := context.unfoldDepth + 1 }) (exportTerm body)
  -- `simp` should not unfold these, nor a bundled function such as `Matrix.of`, nor what they unfold to.
  let isTransparent := (← isProjectionFn name) || (← isInstance name) || (← isReducible name) ||
    (← getConstInfo name).type.getForallBody.getAppFn.constName?.any (isStructure (← getEnv))
  let isCoercion := term.getAppArgs.contains body
  let node := if isTransparent || isCoercion || (← read).unfoldDepth > 0 || !(← getConstInfo name).isDefinition
    then node else makeNode "unfolded" #[exportName name, node]
  if (← get).unsupportedCount == before.unsupportedCount then return node
  let environment ← getEnv
  let mentioned := term.getAppArgs.flatMap (·.getUsedConstants) |>.filter (!isInstanceCore environment ·)
  if mentioned.any (fun constant => containsUnsupported (exportName constant) node) then return node
  modify fun state => { before with nextVariableId := state.nextVariableId, nodeCount := state.nodeCount }
  makeUnsupported name

partial def containsUnsupported (name : Json) : Json → Bool
  | .arr #[.str "unsupported", other] => other == name
  | .arr items => items.any (containsUnsupported name)
  | _ => false

/-- A non-recursive inductive predicate without indices, as a disjunction over its constructors. -/
partial def unfoldPredicate (term : Expr) (family : InductiveVal) : MetaM Expr := do
  let cases ← family.ctors.mapM fun constructor => do
    let type ← inferType (mkAppN (.const constructor term.getAppFn.constLevels!) term.getAppArgs)
    forallTelescope type fun fields _ => fields.foldrM (init := mkConst ``True) fun field rest => do
      if (← isProof field) && !rest.containsFVar field.fvarId! then
        let proposition ← inferType field
        return if rest.isTrue then proposition else mkAnd proposition rest
      mkAppM ``Exists #[← mkLambdaFVars #[field] rest]
  return (cases.getLast?.map (cases.dropLast.foldr mkOr)).getD (mkConst ``False)

/-- A recursor whose minor premises ignore the induction hypotheses is a case split. -/
partial def exportRecursor (term : Expr) (recursor : RecursorVal) : ExportM Json := do
  let arguments := term.getAppArgs
  let extra := arguments.extract (recursor.getMajorIdx + 1)
  let typeName := recursor.getMajorInduct
  if typeName == ``Eq then return ← exportTerm (arguments[recursor.getFirstMinorIdx]!.beta extra)
  if recursor.numMotives != 1 || recursor.numIndices > 0 || (← isOpaqueType typeName) then
    return ← makeUnsupported recursor.name
  let major := arguments[recursor.getMajorIdx]!
  if (← isProof major) && recursor.rules.length > 1 then return ← makeUnsupported recursor.name
  let minorTypes ← inferArgumentTypesN recursor.numMinors (term.getAppPrefix recursor.getFirstMinorIdx)
  let branches ← recursor.rules.toArray.mapIdxM fun index rule => do
    let fieldsAndHypotheses := (← forallTelescope recursor.type fun xs _ => do
      return (← inferType xs[recursor.getFirstMinorIdx + index]!).getNumHeadForalls)
    forallBoundedTelescope minorTypes[index]! fieldsAndHypotheses fun xs _ => do
      let body := arguments[recursor.getFirstMinorIdx + index]!.beta xs
      withVariableIds (xs.extract 0 rule.nfields) fun ids => do
        if (xs.extract rule.nfields).any (body.containsFVar ·.fvarId!) then
          return Json.arr #[toJson ids, ← makeUnsupported recursor.name]
        return Json.arr #[toJson ids, ← exportTerm body.headBeta]
  exportApplication (makeNode "cases" #[exportName typeName, ← exportTerm major, .arr branches]) extra

end

/-- The body of a definition. A recursive one is read from its unfolding equation. -/
def getDefinitionBody? (name : Name) : MetaM (Option Expr) := do
  unless ← isRecursiveDefinition name do return (← getConstInfo name).value?
  let some equation ← getUnfoldEqnFor? name | return none
  forallTelescope (← getConstInfo equation).type fun xs body => do
    let some (_, _, right) := body.eq? | return none
    mkLambdaFVars xs right

def exportInductive (family : InductiveVal) : ExportM Json := do
  let constructors ← family.ctors.toArray.mapM fun name => do
    forallTelescope (← getConstInfo name).type fun xs _ => withVariableIds xs fun ids => do
      let fields ← (xs.zip ids).extract family.numParams |>.mapM fun (x, id) => do
        let declaration ← x.fvarId!.getDecl
        return Json.arr #[toJson id, exportName declaration.userName.eraseMacroScopes,
          ← exportTerm declaration.type, toJson (← isProof x)]
      return Json.arr #[exportName (privateToUserName name), toJson (ids.extract 0 family.numParams), .arr fields]
  return .arr #[toJson family.isRec, .arr constructors]

/-- Export the definitions and inductive types that the terms exported so far refer to. -/
partial def exportPendingDeclarations : ExportM (List (String × Json)) := do
  let mut definitions := []
  let mut inductives := []
  while let some name := (← get).pending.back? do
    modify fun state => { state with pending := state.pending.pop }
    if let .inductInfo family ← getConstInfo name then
      inductives := (name.toString, ← exportInductive family) :: inductives
    else
      let body ← (← getDefinitionBody? name).elim (makeUnsupported name) exportTerm
      let isOwn := (← read).isUserConstant name
      let isPredicate ← isPropFormerType (← getConstInfo name).type
      definitions := (name.toString, .arr #[exportName (privateToUserName name), body, toJson isOwn,
        toJson isPredicate]) :: definitions
  return [("definitions", .mkObj definitions), ("inductives", .mkObj inductives)]

end Exactcheck
