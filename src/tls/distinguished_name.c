#include "tls/distinguished_name.h"

#include <glib.h>
#include <stdbool.h>

/* NULL for the others, such as an email address, which appear as numbers. */
static const char *keyword_of(const ASN1_OBJECT *attribute)
{
    static const struct {
        int nid;
        const char *keyword;
    } keywords[] = {
        {NID_commonName, "CN"},          {NID_countryName, "C"},      {NID_localityName, "L"},
        {NID_stateOrProvinceName, "ST"}, {NID_organizationName, "O"}, {NID_organizationalUnitName, "OU"},
        {NID_streetAddress, "STREET"},   {NID_domainComponent, "DC"}, {NID_userId, "UID"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (keywords[i].nid == OBJ_obj2nid(attribute))
            return keywords[i].keyword;
    return NULL;
}

static bool is_text(const ASN1_STRING *value)
{
    return ASN1_tag2bit(ASN1_STRING_type(value)) & (B_ASN1_PRINTABLESTRING | B_ASN1_T61STRING | B_ASN1_IA5STRING |
                                                    B_ASN1_GENERALSTRING | B_ASN1_BMPSTRING | B_ASN1_UTF8STRING);
}

static void append_encoding(GString *text, const ASN1_STRING *value)
{
    unsigned char *der = NULL;
    int size = i2d_ASN1_PRINTABLE(value, &der);
    g_string_append_c(text, '#');
    for (int i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", der[i]);
    OPENSSL_free(der);
}

static bool is_blank(unsigned char character)
{
    return character == ' ' || character == '\r';
}

/* Java takes the bytes for UTF-8, whatever their type says. */
static void append_escaped(GString *text, const ASN1_STRING *value)
{
    const unsigned char *bytes = ASN1_STRING_get0_data(value);
    int size = ASN1_STRING_length(value), start = 0, end = size;
    while (start < size && is_blank(bytes[start]))
        start++;
    while (end > start && is_blank(bytes[end - 1]))
        end--;
    for (int i = 0; i < size; i++) {
        if (bytes[i] == '\0')
            g_string_append(text, "\\00");
        else
            g_string_append_printf(text, i < start || i >= end || strchr(",=+<>#;\"\\", bytes[i]) ? "\\%c" : "%c",
                                   bytes[i]);
    }
}

static void append_attribute(GString *text, const X509_NAME_ENTRY *entry)
{
    const ASN1_STRING *value = X509_NAME_ENTRY_get_data(entry);
    const char *keyword = keyword_of(X509_NAME_ENTRY_get_object(entry));
    char numbers[256];
    OBJ_obj2txt(numbers, sizeof numbers, X509_NAME_ENTRY_get_object(entry), true);
    g_string_append_printf(text, "%s=", keyword ?: numbers);
    (keyword && is_text(value) ? append_escaped : append_encoding)(text, value);
}

static int part_of(const X509_NAME *name, int index)
{
    return X509_NAME_ENTRY_set(X509_NAME_get_entry(name, index));
}

/* The parts come last first, but the attributes within one keep their order. */
char *distinguished_name_format(const X509_NAME *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int end = X509_NAME_entry_count(name), start; end > 0; end = start) {
        for (start = end - 1; start > 0 && part_of(name, start - 1) == part_of(name, start);)
            start--;
        for (int i = start; i < end; i++) {
            g_string_append(text, i > start ? "+" : text->len ? "," : "");
            append_attribute(text, X509_NAME_get_entry(name, i));
        }
    }
    return g_utf8_make_valid(text->str, -1);
}
