# Mistakes that a requires-expression cannot see, or whose wording matters. The rest are in lang/type_rules_test.cpp.

set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
  ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)

add_test(NAME compile_fail.remedies_compile COMMAND ${compile})

function(reprise_expect_mistake name wording)
  string(TOUPPER ${name} macro)
  add_test(NAME compile_fail.${name} COMMAND ${compile} -D${macro})
  set_tests_properties(compile_fail.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: .*${wording}" ENVIRONMENT LC_ALL=C)
endfunction()

reprise_expect_mistake(assigning_a_val "A Val never changes")
reprise_expect_mistake(copying_a_var "Capture or pass a Var by reference")
reprise_expect_mistake(val_as_bool "Not known while tracing")
reprise_expect_mistake(named_element "An element kept in a named")
reprise_expect_mistake(mixed_types "convert one side with rp::cast")
reprise_expect_mistake(host_operand "constant expression")
reprise_expect_mistake(host_index "constant expression")
reprise_expect_mistake(host_val "constant expression")
reprise_expect_mistake(host_variable_in_a_lambda "constant expression")
reprise_expect_mistake(literal_too_large "this_literal_does_not_fit")
reprise_expect_mistake(negative_literal "this_literal_does_not_fit")
reprise_expect_mistake(eager_and "Put the right side in a lambda")
reprise_expect_mistake(plain_parameter "is a Span<T> or a Val<T>")
