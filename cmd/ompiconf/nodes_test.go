package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"ompiconf/internal/testenv"
)

func init() {
	verbs["node"] = node
	verbs["put"] = put
	verbs["replace"] = replace
}

// node [TREE...] makes $WORK/root a healthy synthetic node with these adapters; see testenv.Node.
func node(ts *testscript.TestScript, _ bool, trees []string) {
	ts.Check(os.RemoveAll(ts.MkAbs("root")))
	ts.Check(testenv.Node(ts.MkAbs("root"), trees...))
}

// put FILE LINE... writes a file.
func put(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(writeFile(ts.MkAbs(args[0]), strings.Join(args[1:], "\n")+"\n"))
}

// replace FILE OLD NEW changes text that must be there.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", filepath.Base(args[0]), args[1])
	}
	ts.Check(writeFile(ts.MkAbs(args[0]), strings.ReplaceAll(text, args[1], args[2])))
}
