import Exactcheck.Statement

/-!
A server for one Lean file: one JSON request per line of standard input, one JSON response per line of output.

It exports statements, runs tactics on single goals, and audits disproofs. `server.py` is the client.
-/

open Lean Meta Elab

namespace Exactcheck

/-- Responses start with this marker, because the user's file may write to standard output. -/
def responseMarker := "exactcheck-response "

structure Goal where
  environmentId : Nat
  environment : Environment
  metaState : Meta.State
  nameGenerator : NameGenerator
  id : MVarId

structure ServerState where
  fileName : String := ""
  primitives : Std.HashMap Name Primitive := {}
  nativeTypes : NameSet := {}
  libraryRoots : Array Name := #[]
  /-- The state after the user's file, then the states after text that was appended to it. -/
  environments : Array Command.State := #[]
  /-- The declarations that the client has received, by index into `environments`. -/
  exported : Std.HashMap Nat NameSet := {}
  goals : Array Goal := #[]
  nextVariableId : Nat := 0

abbrev ServerM := StateRefT ServerState IO

def getField (α : Type) [FromJson α] (request : Json) (key : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α key)

def exportErrors (messages : MessageLog) : IO Json :=
  .arr <$> (messages.toArray.filter (·.severity == .error)).mapM fun message =>
    return .mkObj [("line", toJson message.pos.line), ("column", toJson message.pos.column),
      ("text", .str (← message.data.toString))]

def getEnvironmentState (index : Nat) : ServerM Command.State := do
  let some state := (← get).environments[index]? | throw (.userError s!"no environment {index}")
  return state

def addEnvironment (state : Command.State) : ServerM Json := do
  let index := (← get).environments.size
  modify fun server => { server with environments := server.environments.push { state with messages := {} } }
  return .mkObj [("environment", toJson index), ("errors", ← exportErrors state.messages)]

/-- Run `action` in the scope at the end of environment `index`, or in the context of `goal?`. -/
def runElaboration (index : Nat) (action : TermElabM α) (goal? : Option Goal := none) (heartbeats := 400000) :
    ServerM α := do
  let state ← getEnvironmentState index
  let scope := state.scopes.head!
  let options := (maxHeartbeats.set scope.opts heartbeats).setBool `Elab.async false |>.setBool `autoImplicit false
  let context : Core.Context := {
    fileName := (← get).fileName, fileMap := default, options, currNamespace := scope.currNamespace,
    openDecls := scope.openDecls, maxHeartbeats := heartbeats * 1000, maxRecDepth := maxRecDepth.get options }
  let coreState : Core.State := match goal? with
    | some goal => { env := goal.environment, ngen := goal.nameGenerator }
    | none => { env := state.env }
  let guarded : TermElabM α := tryCatchRuntimeEx action fun error => throwError error.toMessageData
  let (result, _) ← (guarded.run' { declName? := `_exactcheck }).toIO context coreState {} ((goal?.map (·.metaState)).getD {})
  return result

def isOutsideLibrary (libraryRoots : Array Name) (environment : Environment) (name : Name) : Bool :=
  match environment.getModuleIdxFor? name with
  | some module => !libraryRoots.contains environment.header.modules[module.toNat]!.module.getRoot
  | none => true

/-- Run an export, and add the declarations that the client does not have to its result. -/
def runExport (index : Nat) (action : ExportM (List (String × Json))) (goal? : Option Goal := none) :
    ServerM Json := do
  let server ← get
  let (fields, state) ← runElaboration index (goal? := goal?) do
    let isUserConstant := isOutsideLibrary server.libraryRoots (← getEnv)
    let exportAll := do return (← action) ++ (← withLCtx {} {} exportPendingDeclarations)
    withTheReader Core.Context ({ · with maxRecDepth := 4000 }) <|
      exportAll.run { server with isUserConstant } |>.run
        { seen := server.exported.getD index {}, nextVariableId := server.nextVariableId }
  set { server with exported := server.exported.insert index state.seen, nextVariableId := state.nextVariableId }
  return .mkObj fields

/-- Elaborate the user's file. -/
unsafe def loadFile (request : Json) : ServerM Json := do
  let fileName ← getField String request "file"
  let primitives ← getField (Array (String × Primitive)) request "primitives"
  let nativeTypes ← getField (Array String) request "native_types"
  let libraryRoots ← getField (Array String) request "library_roots"
  set ({ fileName, primitives := .ofList (primitives.toList.map fun (name, rule) => (name.toName, rule)),
         nativeTypes := .ofArray (nativeTypes.map (·.toName)),
         libraryRoots := libraryRoots.map (·.toName) } : ServerState)
  let input := Parser.mkInputContext (← getField String request "text") fileName
  let (header, parserState, messages) ← Parser.parseHeader input
  enableInitializersExecution
  let (environment, messages) ← processHeader header {} messages input
    (leakEnv := true) (mainModule := `_stdin)
  if messages.hasErrors then return .mkObj [("errors", ← exportErrors messages)]
  let result ← IO.processCommands input parserState (Command.mkState environment messages)
  let state := result.commandState
  let exitOffset := (result.commands.find? (·.isOfKind ``Parser.Command.exit)).bind (·.getPos?) |>.map (·.byteIdx)
  let opened := state.scopes.getLast!.openDecls.reverse.filterMap fun
    | .simple name [] => some (exportName name)
    | _ => none
  let available := (← getField (Array String) request "lemmas").filter (environment.contains ·.toName)
  return (← addEnvironment state).mergeObj (.mkObj [("lemmas", toJson available),
    ("exit_offset", toJson exitOffset), ("opened_namespaces", toJson opened),
    ("open_scopes", toJson (state.scopes.dropLast.map (·.header)))])

/-- Elaborate commands as if they were appended to the text of an environment. -/
def appendText (request : Json) : ServerM Json := do
  let state ← getEnvironmentState (← getField Nat request "environment")
  let scopes := state.scopes.map fun scope => { scope with opts := scope.opts.setBool `debug.skipKernelTC false }
  let input := Parser.mkInputContext (← getField String request "text") (← get).fileName
  addEnvironment (← IO.processCommands input {} { state with scopes }).commandState

def describeDeclaration (name : Name) : MetaM Json := do
  let info ← getConstInfo name
  let isUnproved ← if (← isProp info.type) && !info.isAxiom then (·.contains ``sorryAx) <$> collectAxioms name
    else pure false
  let line := (← findDeclarationRanges? name).map (·.selectionRange.pos.line)
  let name := privateToUserName name
  return .mkObj [("name", exportName name), ("line", toJson line), ("is_unproved", toJson isUnproved),
    ("disproof_name", exportName (name.appendAfter "_false")),
    ("vacuity_name", exportName (name.appendAfter "_vacuous"))]

/-- The theorems, axioms and definitions of type `Prop` that the user wrote in the file. -/
def listDeclarations (request : Json) : ServerM Json := do
  runElaboration (← getField Nat request "environment") (heartbeats := 0) do
    let constants := (← getEnv).toKernelEnv.constants.map₂.toArray
    let statements ← constants.filterM fun (name, info) => do
      if (privateToUserName name).isInternalDetail || (← isProjectionFn name) then return false
      unless (← declRangeExt.find? (level := .server) (← getEnv) name |> pure).isSome do return false
      return info.type.isProp || ((info.isTheorem || info.isAxiom) && (← isProp info.type))
    return .mkObj [("declarations", .arr (← statements.mapM (describeDeclaration ·.1)))]

def resolveDeclaration (text : String) : TermElabM Name := do
  let name := (← parseSyntax `term text).getId
  let environment ← getEnv
  for candidate in [name, mkPrivateName environment name] do
    if environment.contains candidate then return candidate
  throwError "there is no declaration {text}"

def getRequestedStatement (request : Json) : TermElabM (Expr × String) := do
  getStatement (← resolveDeclaration (← getField String request "name")) (← getField (Array String) request "drop")

def exportStatement (request : Json) : ServerM Json := do
  let fixed ← getField (Array (String × String)) request "fixed"
  let candidates ← getField (Array String) request "type_candidates"
  runExport (← getField Nat request "environment") do
    let (statement, text) ← (getRequestedStatement request).run'
    let typeCandidates ← candidates.filterMapM fun text =>
      try return some (text, ← (elaborateTerm text none).run') catch _ => return none
    match ← splitStatement { fixed := .ofList fixed.toList, typeCandidates } statement with
    | .ok split => return [("text", .str text), ("binders", .arr split.binders), ("conclusion", split.conclusion),
        ("equations", .arr split.equations)]
    | .error className => return [("missing_instance", .str className)]

def formatVacuityClaim (request : Json) : ServerM Json := do
  runElaboration (← getField Nat request "environment") do
    let claim ← makeVacuityClaim (← getRequestedStatement request).1
    return .mkObj [("text", toJson (← formatRoundTrip? claim))]

def getGoal (request : Json) : ServerM Goal := do
  let some goal := (← get).goals[← getField Nat request "goal"]? | throw (.userError "no such goal")
  return goal

/-- Store the goals that `action` returns, each to be solved on its own. -/
def addGoals (environmentId : Nat) (action : TermElabM (List MVarId)) (goal? : Option Goal := none)
    (heartbeats := 400000) : ServerM Json := do
  let goals ← runElaboration environmentId (goal? := goal?) (heartbeats := heartbeats) do
    (← action).mapM fun id => do
      let metaState ← getThe Meta.State
      return { environmentId, environment := ← getEnv, metaState, nameGenerator := ← getNGen, id : Goal }
  let first := (← get).goals.size
  modify fun server => { server with goals := server.goals ++ goals }
  return .mkObj [("goals", toJson (List.range' first goals.length))]

def createGoal (request : Json) : ServerM Json := do
  addGoals (← getField Nat request "environment") do
    let type ← elaborateTerm (← getField String request "text") none
    return [(← mkFreshExprSyntheticOpaqueMVar type).mvarId!]

/-- Run a tactic. It fails if it uses an axiom that the audit would reject, as a lemma proved by `sorry` does. -/
def runTactic (request : Json) : ServerM Json := do
  let goal ← getGoal request
  let isUserConstant := isOutsideLibrary (← get).libraryRoots goal.environment
  let allowed := (← getField (Array String) request "axioms").map String.toName
  addGoals goal.environmentId (goal? := goal) (heartbeats := ← getField Nat request "heartbeats") do
    let tactic ← parseSyntax `tactic s!"({← getField String request "text"})"
    let goals ← Term.withoutErrToSorry <| Tactic.run goal.id <| Tactic.withoutRecover (Tactic.evalTactic tactic)
    throwLoggedError
    for constant in (← instantiateMVars (.mvar goal.id)).getUsedConstants do
      if constant == ``sorryAx || (isUserConstant constant && (← isProof (← mkConstWithLevelParams constant))) then
        unless (← collectAxioms constant).all allowed.contains do throwError "{constant} is not proved"
    for id in goals do
      let isProposition ← id.withContext (id.getType >>= (isProp ·))
      unless isProposition do throwError "the tactic leaves a goal that is not a proposition"
    return goals

def getHeadName (term : Expr) : Json :=
  match term.consumeMData.getAppFn with
  | .const name _ => exportName (privateToUserName name)
  | .forallE .. => "∀"
  | _ => ""

/-- A goal as one closed proposition, with its local names and the head constant of its target. -/
def exportGoal (request : Json) : ServerM Json := do
  let goal ← getGoal request
  runExport goal.environmentId (goal? := goal) <| goal.id.withContext do
    let target := (← instantiateMVars (← goal.id.getType)).consumeMData
    let locals := (← getLCtx).foldl (fun xs x => if x.isImplementationDetail then xs else xs.push x) #[]
    let closed ← instantiateMVars (← mkForallFVars (locals.map (·.toExpr)) target)
    let names := locals.map fun x => if x.userName.hasMacroScopes then Json.null else exportName x.userName
    return [("term", ← exportTerm closed), ("locals", .arr names), ("is_negated", toJson target.not?.isSome),
      ("head", getHeadName (target.not?.getD target)), ("hash", .str (toString closed.hash))]

/-- The source text of a goal's target. -/
def formatGoal (request : Json) : ServerM Json := do
  let goal ← getGoal request
  runElaboration goal.environmentId (goal? := goal) <| goal.id.withContext do
    let target ← instantiateMVars (← goal.id.getType)
    return .mkObj [("text", toJson (← formatRoundTrip? target (allowsExplicit := false))),
      ("display", .str (toString (← ppExpr target)))]

/-- The source text of the first binder's type in a proposition. -/
def formatBinderType (request : Json) : ServerM Json := do
  runElaboration (← getField Nat request "environment") do
    let type ← whnf (← elaborateTerm (← getField String request "text") none)
    return .mkObj [("text", toJson (← formatRoundTrip? type.bindingDomain!.cleanupAnnotations))]

/-- The source text of a function application after beta reduction. -/
def formatApplication (request : Json) : ServerM Json := do
  runElaboration (← getField Nat request "environment") do
    let term ← elaborateTerm (← getField String request "text") none
    return .mkObj [("text", toJson (← formatRoundTrip? term.headBeta))]

partial def collectSubterms (isSelected : Expr → Bool) (term : Expr) : StateT (Array Expr) Id Unit := do
  match term with
  | .app .. => term.getAppArgs.forM (collectSubterms isSelected)
  | .lam _ type body _ | .forallE _ type body _ => collectSubterms isSelected type; collectSubterms isSelected body
  | .mdata _ body | .proj _ _ body => collectSubterms isSelected body
  | .letE _ _ value body _ => collectSubterms isSelected (body.instantiate1 value)
  | _ => pure ()
  if isSelected term && !(← get).contains term then modify (·.push term)

/-- The closed applications of the constants `heads` in a goal's target, innermost first. -/
def exportSubterms (request : Json) : ServerM Json := do
  let goal ← getGoal request
  let heads ← getField (Array String) request "heads"
  runExport goal.environmentId (goal? := goal) <| goal.id.withContext do
    let isSelected (term : Expr) := !term.hasLooseBVars && !term.hasFVar &&
      term.getAppFn.constName?.any (heads.contains ·.toString)
    let (_, subterms) := (collectSubterms isSelected (← instantiateMVars (← goal.id.getType))).run #[]
    let items ← (subterms.extract 0 24).filterMapM fun term => do
      let type ← inferType term
      if type.isForall then return none
      let some text ← (formatRoundTrip? term).run' | return none
      let some typeText ← (formatRoundTrip? type).run' | return none
      let text := s!"({text} : {typeText})"
      return some <| Json.mkObj [("head", getHeadName term), ("text", .str text), ("term", ← exportTerm term),
        ("type", ← exportTerm type)]
    return [("subterms", .arr items)]

/-- The axioms of a disproof, after a check that its type is the statement's negation or vacuity claim. -/
def auditDisproof (request : Json) : ServerM Json := do
  let expected ← runElaboration (← getField Nat request "source_environment") do
    let (statement, _) ← getRequestedStatement request
    if ← getField Bool request "is_vacuity" then makeVacuityClaim statement else pure (mkNot statement)
  runElaboration (← getField Nat request "environment") (heartbeats := 0) do
    let name ← resolveDeclaration (← getField String request "disproof")
    let some (.thmInfo info) := (← getEnv).toKernelEnv.find? name | throwError "{name} is not a theorem"
    unless ← ofExceptKernelException (Kernel.isDefEq (← getEnv) {} info.type expected) do
      throwError "the type of {name} is not {expected}"
    let unproved ← (info.type.getUsedConstants ++ info.value.getUsedConstants).filterM fun constant =>
      return constant != ``sorryAx && (← collectAxioms constant).contains ``sorryAx
    return .mkObj [("axioms", .arr ((← collectAxioms name).map exportName)),
      ("unproved", .arr (unproved.toList.eraseDups.toArray.map exportName))]

unsafe def handleRequest (request : Json) : ServerM Json := do
  match ← getField String request "command" with
  | "load" => loadFile request
  | "append" => appendText request
  | "declarations" => listDeclarations request
  | "statement" => exportStatement request
  | "create_goal" => createGoal request
  | "tactic" => runTactic request
  | "goal" => exportGoal request
  | "format_goal" => formatGoal request
  | "format_binder_type" => formatBinderType request
  | "format_application" => formatApplication request
  | "format_vacuity" => formatVacuityClaim request
  | "subterms" => exportSubterms request
  | "audit" => auditDisproof request
  | command => throw (.userError s!"unknown command {command}")

/-- Serve requests until standard input is closed. -/
unsafe def serve : IO Unit := StateRefT'.run' (s := ({} : ServerState)) do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let response ← try handleRequest (← IO.ofExcept (Json.parse line))
      catch error => pure (.mkObj [("failure", .str (toString error))])
    output.putStrLn s!"\n{responseMarker}{response.compress}"
    output.flush

end Exactcheck
