import Exactcheck.Server

unsafe def main : IO Unit := Exactcheck.serve
