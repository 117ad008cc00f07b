//! Each test is a function in the text form.

use gridstep_ir::{text, validate};

fn verdict(body: &str) -> Result<(), String> {
    let source =
        format!("gridstep-ir 1\nfunc0 = (name:\"f\",scope:None,returns:[i32])\nblock0 v0:i32 v1:bool\n{body}\n");
    validate(&text::parse(&source).map_err(|error| error.to_string())?).map_err(|invalid| invalid.to_string())
}

#[test]
fn a_sound_function_is_accepted() {
    assert_eq!(
        verdict("v2:i32 = binary(mul) v0 0x2:i32 @0\nexit jump -> block1 v2 @0\nblock1 v3:i32\nexit return v3 @0"),
        Ok(())
    );
}

#[test]
fn a_type_is_made_of_itself_only_through_a_struct() {
    let is_valid = |second: &str| {
        validate(&text::parse(&format!("gridstep-ir 1\ntype0 = pointer(to:1,space:None)\ntype1 = {second}")).unwrap())
            .is_ok()
    };
    assert!(is_valid(r#"record(name:"node",size:8,union:false,fields:[(name:"next",ty:0,bit_offset:0,bit_size:64)])"#));
    assert!(!is_valid(r#"typedef(name:"loop",of:0)"#) && !is_valid(r#"typedef(name:"loop",of:1)"#));
}

#[test]
fn unsound_functions_are_refused() {
    for body in [
        "v2:i32 = binary(add) v0 v1 @0\nexit return v2 @0",
        "v2:i32 = binary(fadd) v0 v0 @0\nexit return v2 @0",
        "exit return v1 @0",
        "exit return v0 @7",
        "exit jump -> block1 @0\nblock1 v2:i32\nexit return v2 @0",
        "exit jump -> block5 @0",
        "v2:ptr = slot_address(3) @0\nexit return v0 @0",
        "exit branch v1 -> block1 -> block2 @0\nblock1\nv2:i32 = binary(add) v0 v0 @0\nexit jump -> block2 @0\nblock2\nexit return v2 @0",
        "v2:i32 = frobnicate v0 @0",
    ] {
        assert!(verdict(body).is_err(), "{body}");
    }
}
