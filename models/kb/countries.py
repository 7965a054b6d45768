"""The English names and adjectives of countries, and of the regions that stand for them."""

# ISO 3166-1 alpha-2 code (Kosovo has the customary XK), names, and adjectives after a colon.
_COUNTRIES = """
AD Andorra: Andorran; AE United Arab Emirates, UAE: Emirati; AF Afghanistan: Afghan;
AG Antigua and Barbuda, Antigua: Antiguan; AI Anguilla: Anguillan; AL Albania: Albanian;
AM Armenia: Armenian; AO Angola: Angolan; AQ Antarctica: ; AR Argentina: Argentine, Argentinian,
Argentinean; AS American Samoa: American Samoan; AT Austria: Austrian; AU Australia: Australian;
AW Aruba: Aruban; AX Åland, Åland Islands: ; AZ Azerbaijan: Azerbaijani, Azeri;
BA Bosnia and Herzegovina, Bosnia: Bosnian, Bosnian-Herzegovinian, Bosnian Serb, Bosnian Croat;
BB Barbados: Barbadian; BD Bangladesh: Bangladeshi; BE Belgium: Belgian, Flemish;
BF Burkina Faso: Burkinabé, Burkinabè, Burkinabe; BG Bulgaria: Bulgarian; BH Bahrain: Bahraini;
BI Burundi: Burundian; BJ Benin: Beninese; BL Saint Barthélemy: ; BM Bermuda: Bermudian;
BN Brunei: Bruneian; BO Bolivia: Bolivian; BQ Caribbean Netherlands, Bonaire: ;
BR Brazil: Brazilian; BS Bahamas: Bahamian; BT Bhutan: Bhutanese; BV Bouvet Island: ;
BW Botswana: Botswanan, Motswana; BY Belarus: Belarusian; BZ Belize: Belizean;
CA Canada: Canadian, French Canadian; CC Cocos Islands: ;
CD Democratic Republic of the Congo, Democratic Republic of Congo, DR Congo, Zaire: DR Congolese;
CF Central African Republic: ; CG Republic of the Congo, Republic of Congo, Congo-Brazzaville: ;
CH Switzerland: Swiss; CI Ivory Coast, Côte d'Ivoire: Ivorian; CK Cook Islands: ;
CL Chile: Chilean; CM Cameroon: Cameroonian; CN China, People's Republic of China, PRC: Chinese;
CO Colombia: Colombian; CR Costa Rica: Costa Rican; CU Cuba: Cuban;
CV Cape Verde, Cabo Verde: Cape Verdean; CW Curaçao: Curaçaoan; CX Christmas Island: ;
CY Cyprus: Cypriot, Greek Cypriot, Turkish Cypriot; CZ Czech Republic, Czechia: Czech;
DE Germany: German; DJ Djibouti: Djiboutian; DK Denmark: Danish; DM Dominica: ;
DO Dominican Republic: Dominican; DZ Algeria: Algerian; EC Ecuador: Ecuadorian, Ecuadorean;
EE Estonia: Estonian; EG Egypt: Egyptian; EH Western Sahara: Sahrawi; ER Eritrea: Eritrean;
ES Spain: Spanish, Catalan; ET Ethiopia: Ethiopian; FI Finland: Finnish; FJ Fiji: Fijian;
FK Falkland Islands: ; FM Federated States of Micronesia: Micronesian; FO Faroe Islands: Faroese;
FR France: French; GA Gabon: Gabonese;
GB United Kingdom, UK, U.K., Great Britain, Britain: British; GD Grenada: Grenadian;
GE Georgia: Georgian; GF French Guiana: French Guianan; GG Guernsey: ; GH Ghana: Ghanaian;
GI Gibraltar: Gibraltarian; GL Greenland: Greenlandic; GM Gambia: Gambian; GN Guinea: Guinean;
GP Guadeloupe: Guadeloupean; GQ Equatorial Guinea: Equatoguinean, Equatorial Guinean;
GR Greece: Greek; GS South Georgia and the South Sandwich Islands: ; GT Guatemala: Guatemalan;
GU Guam: Guamanian; GW Guinea-Bissau: Bissau-Guinean; GY Guyana: Guyanese;
HK Hong Kong: Hongkonger; HM Heard Island and McDonald Islands: ; HN Honduras: Honduran;
HR Croatia: Croatian; HT Haiti: Haitian; HU Hungary: Hungarian; ID Indonesia: Indonesian;
IE Ireland, Republic of Ireland: Irish; IL Israel: Israeli; IM Isle of Man: Manx; IN India: Indian;
IO British Indian Ocean Territory: ; IQ Iraq: Iraqi; IR Iran: Iranian; IS Iceland: Icelandic;
IT Italy: Italian; JE Jersey: ; JM Jamaica: Jamaican; JO Jordan: Jordanian; JP Japan: Japanese;
KE Kenya: Kenyan; KG Kyrgyzstan: Kyrgyz, Kyrgyzstani; KH Cambodia: Cambodian;
KI Kiribati: I-Kiribati; KM Comoros: Comorian; KN Saint Kitts and Nevis: Kittitian;
KP North Korea: North Korean; KR South Korea, Republic of Korea: South Korean; KW Kuwait: Kuwaiti;
KY Cayman Islands: Caymanian; KZ Kazakhstan: Kazakh, Kazakhstani; LA Laos: Laotian, Lao;
LB Lebanon: Lebanese; LC Saint Lucia: Saint Lucian; LI Liechtenstein: Liechtensteiner;
LK Sri Lanka: Sri Lankan; LR Liberia: Liberian; LS Lesotho: Mosotho; LT Lithuania: Lithuanian;
LU Luxembourg: Luxembourgish, Luxembourgian; LV Latvia: Latvian; LY Libya: Libyan;
MA Morocco: Moroccan; MC Monaco: Monégasque, Monegasque; MD Moldova: Moldovan;
ME Montenegro: Montenegrin; MF Saint Martin: ; MG Madagascar: Malagasy;
MH Marshall Islands: Marshallese; MK North Macedonia, Republic of Macedonia: Macedonian;
ML Mali: Malian; MM Myanmar, Burma: Burmese; MN Mongolia: Mongolian; MO Macau, Macao: Macanese;
MP Northern Mariana Islands: ; MQ Martinique: Martiniquais; MR Mauritania: Mauritanian;
MS Montserrat: Montserratian; MT Malta: Maltese; MU Mauritius: Mauritian; MV Maldives: Maldivian;
MW Malawi: Malawian; MX Mexico: Mexican; MY Malaysia: Malaysian; MZ Mozambique: Mozambican;
NA Namibia: Namibian; NC New Caledonia: New Caledonian; NE Niger: Nigerien; NF Norfolk Island: ;
NG Nigeria: Nigerian; NI Nicaragua: Nicaraguan; NL Netherlands: Dutch; NO Norway: Norwegian;
NP Nepal: Nepali, Nepalese; NR Nauru: Nauruan; NU Niue: Niuean; NZ New Zealand: New Zealander;
OM Oman: Omani; PA Panama: Panamanian; PE Peru: Peruvian; PF French Polynesia: French Polynesian;
PG Papua New Guinea: Papua New Guinean; PH Philippines: Filipino, Filipina, Philippine;
PK Pakistan: Pakistani; PL Poland: Polish; PM Saint Pierre and Miquelon: ; PN Pitcairn Islands: ;
PR Puerto Rico: Puerto Rican; PS Palestine, State of Palestine, West Bank, Gaza Strip: Palestinian;
PT Portugal: Portuguese; PW Palau: Palauan; PY Paraguay: Paraguayan; QA Qatar: Qatari;
RE Réunion: ; RO Romania: Romanian; RS Serbia: Serbian; RU Russia, Russian Federation: Russian;
RW Rwanda: Rwandan; SA Saudi Arabia: Saudi, Saudi Arabian; SB Solomon Islands: ;
SC Seychelles: Seychellois; SD Sudan: Sudanese; SE Sweden: Swedish; SG Singapore: Singaporean;
SH Saint Helena: ; SI Slovenia: Slovenian, Slovene; SJ Svalbard and Jan Mayen, Svalbard: ;
SK Slovakia: Slovak, Slovakian; SL Sierra Leone: Sierra Leonean; SM San Marino: Sammarinese;
SN Senegal: Senegalese; SO Somalia: Somali, Somalian; SR Suriname: Surinamese;
SS South Sudan: South Sudanese; ST São Tomé and Príncipe: São Toméan;
SV El Salvador: Salvadoran, Salvadorian; SX Sint Maarten: ; SY Syria: Syrian;
SZ Eswatini, Swaziland: Swazi; TC Turks and Caicos Islands: ; TD Chad: Chadian;
TF French Southern Territories: ; TG Togo: Togolese; TH Thailand: Thai;
TJ Tajikistan: Tajik, Tajikistani; TK Tokelau: ; TL East Timor, Timor-Leste: East Timorese;
TM Turkmenistan: Turkmen; TN Tunisia: Tunisian; TO Tonga: Tongan; TR Turkey, Türkiye: Turkish;
TT Trinidad and Tobago, Trinidad: Trinidadian; TV Tuvalu: Tuvaluan;
TW Taiwan, Republic of China: Taiwanese; TZ Tanzania: Tanzanian; UA Ukraine: Ukrainian;
UG Uganda: Ugandan; UM United States Minor Outlying Islands: ;
US United States, United States of America, US, U.S., USA, U.S.A.: American; UY Uruguay: Uruguayan;
UZ Uzbekistan: Uzbek, Uzbekistani; VA Vatican City, Holy See, Vatican: ;
VC Saint Vincent and the Grenadines: Vincentian; VE Venezuela: Venezuelan;
VG British Virgin Islands: ; VI United States Virgin Islands, U.S. Virgin Islands,
US Virgin Islands: ; VN Vietnam, Viet Nam: Vietnamese; VU Vanuatu: Vanuatuan, Ni-Vanuatu;
WF Wallis and Futuna: ; WS Samoa: Samoan; XK Kosovo: Kosovan, Kosovar; YE Yemen: Yemeni;
YT Mayotte: ; ZA South Africa: South African; ZM Zambia: Zambian; ZW Zimbabwe: Zimbabwean
"""
# First-level divisions that English writers name without their country.
_REGIONS = {
    "US": """Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware,
        District of Columbia, Florida, Georgia, Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas,
        Kentucky, Louisiana, Maine, Maryland, Massachusetts, Michigan, Minnesota, Mississippi,
        Missouri, Montana, Nebraska, Nevada, New Hampshire, New Jersey, New Mexico, New York,
        North Carolina, North Dakota, Ohio, Oklahoma, Oregon, Pennsylvania, Rhode Island,
        South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont, Virginia, Washington,
        West Virginia, Wisconsin, Wyoming""",
    "CA": """Alberta, British Columbia, Manitoba, New Brunswick, Newfoundland and Labrador,
        Northwest Territories, Nova Scotia, Nunavut, Ontario, Prince Edward Island, Quebec,
        Saskatchewan, Yukon""",
    "AU": """Australian Capital Territory, New South Wales, Northern Territory, Queensland,
        South Australia, Tasmania, Western Australia""",
    "GB": "England, Northern Ireland, Scotland, Wales",
    "CN": """Anhui, Beijing, Chongqing, Fujian, Gansu, Guangdong, Guangxi, Guizhou, Hainan, Hebei,
        Heilongjiang, Henan, Hubei, Hunan, Inner Mongolia, Jiangsu, Jiangxi, Jilin, Liaoning,
        Ningxia, Qinghai, Shaanxi, Shandong, Shanghai, Shanxi, Sichuan, Tianjin, Tibet, Xinjiang,
        Yunnan, Zhejiang""",
    "IN": """Andhra Pradesh, Assam, Bihar, Chhattisgarh, Delhi, Goa, Gujarat, Haryana,
        Himachal Pradesh, Jharkhand, Karnataka, Kerala, Madhya Pradesh, Maharashtra, Odisha,
        Rajasthan, Tamil Nadu, Telangana, Uttar Pradesh, Uttarakhand, West Bengal""",
}


def _items(text: str) -> list[str]:
    return [" ".join(item.split()) for item in text.split(",") if item.strip()]


_ROWS = [(row[:2], *row[3:].split(":")) for row in map(str.strip, _COUNTRIES.split(";"))]
COUNTRY_NAMES = {code: _items(names)[0] for code, names, _ in _ROWS}
COUNTRY_BY_NAME = {name: code for code, names, _ in _ROWS for name in _items(names)}
COUNTRY_BY_ADJECTIVE = {word: code for code, _, words in _ROWS for word in _items(words)}
COUNTRY_BY_ADJECTIVE |= dict.fromkeys(["English", "Scottish", "Welsh", "Northern Irish"], "GB")
COUNTRY_BY_REGION = {name: code for code, names in _REGIONS.items() for name in _items(names)}
