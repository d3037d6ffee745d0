package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"log"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A generator translates Go types, and remembers the named ones that it must declare.
type generator struct {
	scopes   []*types.Scope
	comments map[token.Pos]string
	named    []*types.Named
}

func load(paths ...string) (*generator, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the packages do not compile")
	}
	g := &generator{scopes: make([]*types.Scope, len(paths)), comments: map[token.Pos]string{}}
	for _, pkg := range loaded {
		g.scopes[slices.Index(paths, pkg.PkgPath)] = pkg.Types.Scope()
		for _, file := range pkg.Syntax {
			ast.Inspect(file, g.noteComment)
		}
	}
	return g, nil
}

func (g *generator) noteComment(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GenDecl:
		if node.Tok == token.TYPE {
			g.comments[node.Specs[0].Pos()] = node.Doc.Text()
		}
	case *ast.ValueSpec:
		g.comments[node.Pos()] = node.Doc.Text()
	case *ast.Field:
		g.comments[node.Pos()] = node.Doc.Text()
	}
	return true
}

func (g *generator) comment(object types.Object, indent string) string {
	text := strings.Join(strings.Fields(g.comments[object.Pos()]), " ")
	if text == "" {
		return ""
	}
	return indent + "/** " + text + " */\n"
}

func (g *generator) expression(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.Obj().Name() == "RawMessage" {
			return "unknown"
		}
		if !slices.Contains(g.named, t) {
			g.named = append(g.named, t)
		}
		return t.Obj().Name()
	case *types.Pointer:
		return g.expression(t.Elem())
	case *types.Slice:
		return g.expression(t.Elem()) + "[]"
	case *types.Map:
		return "Record<string, " + g.expression(t.Elem()) + ">"
	case *types.Struct:
		if t.NumFields() == 0 {
			return "Record<string, never>"
		}
		return "{\n" + g.fields(t) + "}"
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			return "string"
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		case t.Info()&types.IsNumeric != 0:
			return "number"
		}
	}
	log.Fatalf("%s has no TypeScript form", t)
	return ""
}

// fields follows encoding/json. A ts tag overrides a field's type.
func (g *generator) fields(s *types.Struct) string {
	var out strings.Builder
	for i := range s.NumFields() {
		field, tag := s.Field(i), reflect.StructTag(s.Tag(i))
		name, option, _ := strings.Cut(tag.Get("json"), ",")
		if field.Embedded() {
			out.WriteString(g.fields(field.Type().Underlying().(*types.Struct)))
			continue
		}
		if name == "-" {
			continue
		}
		if option == "omitempty" || option == "omitzero" {
			name += "?"
		}
		expression := tag.Get("ts")
		if expression == "" {
			expression = g.expression(field.Type())
		}
		fmt.Fprintf(&out, "%s  %s: %s;\n", g.comment(field, "  "), name, expression)
	}
	return out.String()
}

// writeDeclarations declares every named type met so far, and those that they use in turn.
func (g *generator) writeDeclarations(out *strings.Builder) {
	for i := 0; i < len(g.named); i++ {
		named := g.named[i]
		var values []string
		for _, c := range constants(named.Obj().Pkg().Scope()) {
			if c.Type() == named {
				values = append(values, c.Val().String())
			}
		}
		expression := strings.Join(values, " | ")
		if expression == "" {
			expression = g.expression(named.Underlying())
		}
		fmt.Fprintf(out, "%sexport type %s = %s;\n\n", g.comment(named.Obj(), ""), named.Obj().Name(), expression)
	}
}
