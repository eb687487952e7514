package client_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// Another module cannot name an internal type, and go doc shows nothing of one.
func TestNoExportedDeclarationNamesAnInternalType(t *testing.T) {
	own, _ := filepath.Glob("*.go")
	beside, _ := filepath.Glob("*/*.go")
	seen := 0
	for _, name := range append(own, beside...) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, nil, 0)
		must(t, err)
		internal := map[string]bool{}
		for _, imported := range file.Imports {
			importPath := strings.Trim(imported.Path.Value, `"`)
			internal[path.Base(importPath)] = strings.Contains(importPath, "/internal/")
		}
		ast.FileExports(file)
		var visit func(ast.Node) bool
		visit = func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil || hasExportedReceiver(node) {
					seen++
					ast.Inspect(node.Type, visit)
				}
				return false
			case *ast.ValueSpec:
				return node.Type == nil // with a type of its own, its value may come from anywhere
			case *ast.SelectorExpr:
				if from, ok := node.X.(*ast.Ident); ok && internal[from.Name] {
					t.Errorf("%s: %s.%s is internal", positions.Position(node.Pos()), from.Name, node.Sel.Name)
				}
			}
			return true
		}
		ast.Inspect(file, visit)
	}
	if seen < 50 {
		t.Errorf("only %d functions were seen", seen)
	}
}

func hasExportedReceiver(method *ast.FuncDecl) bool {
	return ast.IsExported(strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*"))
}
