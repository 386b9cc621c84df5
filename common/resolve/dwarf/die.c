#include "common/resolve/dwarf/die.h"

#include <dwarf.h>

const char *die__string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint64_t die__number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? otherwise
										      : number;
}

bool die__follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

bool die__op_address(Dwarf_Attribute *location, Dwarf_Op *op, uint64_t *address)
{
	if (op->atom == DW_OP_addr) {
		*address = op->number;
		return true;
	}
	Dwarf_Attribute entry;
	return (op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
	       !dwarf_getlocation_attr(location, op, &entry) && !dwarf_formaddr(&entry, address);
}

bool die__location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *location)
{
	if (!dwarf_attr(die, attribute, location))
		return false;
	/* Go keeps DWARF 3's form, which libdw refuses in later units. A short one is the same
	 * bytes. */
	Dwarf_Block block;
	if (location->form == DW_FORM_block1 && !dwarf_formblock(location, &block) &&
	    block.length <= INT8_MAX)
		location->form = DW_FORM_exprloc;
	return true;
}

bool die__address(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t nr_ops;
	return die__location(die, DW_AT_location, &location) &&
	       !dwarf_getlocation(&location, &ops, &nr_ops) && nr_ops == 1 &&
	       die__op_address(&location, ops, address);
}

enum language die__language(Dwarf_Die *die)
{
	/* DWARF 6 codes that compilers already emit, and older headers lack. */
	enum {
		LANG_CXX_17 = 0x2a,
		LANG_CXX_20 = 0x2b,
		LANG_C17 = 0x2c,
		LANG_FORTRAN_18 = 0x2d,
		LANG_CXX_23 = 0x3a,
		LANG_C23 = 0x3e,
	};
	Dwarf_Die unit;
	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C17:
	case LANG_C23:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_CXX_17:
	case LANG_CXX_20:
	case LANG_CXX_23:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case LANG_FORTRAN_18:
		return LANGUAGE_FORTRAN;
	case -1:
		return LANGUAGE_UNSTATED;
	default:
		return LANGUAGE_OTHER;
	}
}
