//! Each case is a specimen's labels, parted by `¦`, and what its record must have: `term=value`,
//! `term=` for no value, `term?candidates`, or `!Cause`. Without a `!`, it must have no problem.

use pinscribe_fields::lists::{Checklist, PeopleList};
use pinscribe_fields::{
    CatalogPattern, Cause, Conventions, Evidence, Given, Parser, Record, Role, Term,
};

fn conventions(years: &str, order: &str) -> Given {
    let conventions = Conventions { years: years.parse().ok(), date_order: order.parse().ok() };
    Given { conventions, ..Given::default() }
}

/// A label's code follows it after `§`.
fn record(parser: &Parser, labels: &str, files: &[&str], given: &Given) -> Record {
    let read = |label: &str| {
        let mut parts = label.split('§');
        (parser.read(parts.next().unwrap(), None), Vec::from_iter(parts.map(String::from)))
    };
    let read = Vec::from_iter(labels.split('¦').map(read));
    let evidence = Vec::from_iter(read.iter().map(|(reading, codes)| Evidence { reading, codes }));
    parser.record(&evidence, files, given)
}

fn check_with(parser: &Parser, given: &Given, cases: &[(&str, &str)]) {
    let mut misses = vec![];
    for (labels, expected) in cases {
        let record = record(parser, labels, &[], given);
        let causes = record.problems.iter().filter(|problem| problem.cause != Cause::NoNumber);
        let causes = Vec::from_iter(causes.map(|problem| format!("!{:?}", problem.cause)));
        for wanted in expected.split("; ") {
            let found = match wanted
                .find(['=', '?'])
                .map(|at| (&wanted[..=at], Term::named(&wanted[..at]).unwrap()))
            {
                Some((start, term)) if start.ends_with('=') => {
                    format!("{start}{}", record.get(term).unwrap_or_default())
                }
                Some((start, term)) => format!(
                    "{start}{}",
                    record.candidates.get(&term).cloned().unwrap_or_default().join(" ")
                ),
                None => {
                    causes.iter().find(|cause| *cause == wanted).cloned().unwrap_or(causes.concat())
                }
            };
            misses.extend((found != wanted).then(|| format!("{labels:?}: {found}, not {wanted}")));
        }
        misses.extend(
            causes
                .iter()
                .filter(|cause| !expected.contains(*cause))
                .map(|cause| format!("{labels:?}: {cause}")),
        );
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn check(cases: &[(&str, &str)]) {
    check_with(&Parser::default(), &Given::default(), cases);
}

#[test]
fn dates_in_many_forms_and_languages() {
    check(&[
        ("5.-8.XI.2010", "eventDate=2010-11-05/2010-11-08; year=2010; month=11; day="),
        ("3 Mai 1912", "eventDate=1912-05-03; day=3; verbatimEventDate=3 Mai 1912"),
        ("1er août 1899", "eventDate=1899-08-01"),
        ("3 de mayo de 1912", "eventDate=1912-05-03"),
        ("March 3rd, 1912", "eventDate=1912-03-03"),
        ("1912年5月13日", "eventDate=1912-05-13"),
        ("28.xii.-3.i.2006", "eventDate=2005-12-28/2006-01-03; year="),
        ("30.IV.1999 - 2.V.1999", "eventDate=1999-04-30/1999-05-02"),
        ("VI-VII.1906", "eventDate=1906-06/1906-07"),
        ("Spring 1932\nLake Placid, Fla.", "verbatimEventDate=Spring 1932; locality=Lake Placid"),
        ("Congo 1908-1910", "eventDate=1908/1910"),
        ("2009-04-17", "eventDate=2009-04-17"),
        ("12-V111-1950", "eventDate=1950-08-12"),
        ("Lot 12 July 15, 1950", "eventDate=1950-07-15"),
        ("Km 12\nVII-15-1960", "eventDate=1960-07-15"),
        ("Tring 12.VII.", "eventDate=; verbatimEventDate=12.VII"),
        ("Ulm 3.V.1912\ne.l. 20.VI.1912", "eventDate=1912-05-03; eventRemarks=Reared 20.VI.1912"),
        ("Ulm 13.5.1912¦V.1912", "eventDate=1912-05-13"),
    ]);
}

#[test]
fn open_and_impossible_dates_go_to_review() {
    check(&[
        (
            "VII-18-22-51",
            "eventDate=; eventDate?1851-07-18/1851-07-22 1951-07-18/1951-07-22; !OpenCentury",
        ),
        ("3.5.1912", "eventDate=; eventDate?1912-03-05 1912-05-03; !OpenDate"),
        ("13.3.99¦B.M.1939-1", "eventDate=; eventDate?1899-03-13; !OpenCentury"),
        ("8.VII.52¦Tring 1952", "eventDate=; !OpenCentury"),
        ("31.VI.1976", "eventDate=; !ImpossibleDate"),
        ("32.VI.1976", "eventDate=; !ImpossibleDate"),
        ("29.II.1900", "eventDate=; !ImpossibleDate"),
        ("3.V.2091", "eventDate=; !ImpossibleDate"),
        ("3.V.1912¦4.V.1912", "eventDate=; !Contradiction"),
        ("3.V.1962¦det. J. Smith 1958", "!DatesOutOfOrder"),
    ]);
    check_with(
        &Parser::default(),
        &conventions("1900-1999", "mdy"),
        &[
            ("3.5.12", "eventDate=1912-03-05"),
            ("13.5.12", "eventDate=1912-05-13"),
            ("20.-30.7.35", "eventDate=1935-07-20/1935-07-30"),
            ("13.3.99¦B.M.1939-1", "eventDate=; eventDate?1899-03-13 1999-03-13; !DatesOutOfOrder"),
            (
                "3.V.1976¦Det. J. Smith '05",
                "eventDate=1976-05-03; dateIdentified=; !DatesOutOfOrder",
            ),
        ],
    );
    check_with(
        &Parser::default(),
        &conventions("1850-1999", ""),
        &[("3.V.70", "!OpenDate"), ("3.V.12", "eventDate=1912-05-03")],
    );
    let assumed = |text| {
        record(&Parser::default(), text, &[], &conventions("1900-1999", "")).values
            [&Term::EventDate]
            .is_assumed
    };
    assert!(assumed("3.V.12") && !assumed("3.V.1912"));
}

#[test]
fn a_role_limits_what_a_label_fills() {
    check(&[
        ("Rothschild\nBequest\nB.M.1939-1", "eventDate=; locality=; recordedBy="),
        ("Brit. Mus.\n1923-45", "eventDate=; verbatimEventDate="),
        (
            "Apion\nfrumentarium L.\nDet. '58",
            "verbatimEventDate=; scientificName=Apion frumentarium; scientificNameAuthorship=L.; dateIdentified=",
        ),
        ("Carabus auratus\nLinnaeus, 1761", "eventDate=; scientificNameAuthorship=Linnaeus, 1761"),
        (
            "det. K. Jordan 3.V.1912",
            "eventDate=; dateIdentified=1912-05-03; identifiedBy=K. Jordan; country=",
        ),
        ("Naturhist. Museum\nWien, Austria", "country=; locality="),
        ("Zool. Mus.\nBerlin", "stateProvince=; locality="),
        ("Museum of Comparative Zoology\nCambridge, Mass., U.S.A.", "country=; locality="),
        ("Coll. Forel", "recordedBy="),
        ("Genitalia slide\n12.iii.1980", "eventDate="),
        ("Presented by\nJ. Smith 12.iii.1950", "eventDate=; recordedBy="),
        (
            "SARAWAK\nQuop 11.IV.1914\nG. E. Bryant\nB.M.1919-147",
            "eventDate=1914-04-11; country=Malaysia; locality=Quop; recordedBy=G. E. Bryant",
        ),
        ("Quercus\nrobur", "scientificName=; associatedTaxa=Quercus robur"),
        ("on Salix¦Andrena vaga Panz.", "scientificName=Andrena vaga; associatedTaxa=Salix"),
        ("Host: Pieris brassicae ♀", "scientificName=; associatedTaxa=Pieris brassicae; sex="),
        (
            "ex Pieris rapae\nTring 3.V.1912",
            "scientificName=; associatedTaxa=Pieris rapae; locality=Tring",
        ),
        (
            "Flora of Kenya\nAcacia tortilis Hayne\n3.V.1912",
            "scientificName=Acacia tortilis; country=Kenya",
        ),
        ("Zabriskella obscura", "scientificName=; !UnclearName"),
        ("compared with type", "typeStatus="),
        ("Compared with holotype\nby R. Snelling 1975", "typeStatus=; eventDate=; locality="),
        ("R. Oberthür\n1952", "eventDate=; locality=; recordedBy="),
        ("S. Africa\n1952", "eventDate=1952; country=South Africa"),
        ("V. de Chiriqui,\n4000 ft.", "recordedBy=; locality=V. de Chiriqui"),
        (
            "bred from larva\ncoll. 3.v.1950\nem. 20.vi.1950",
            "eventDate=1950-05-03; lifeStage=; locality=",
        ),
    ]);
    let chosen = Parser::default().read("Zabriskella obscura", Some(Role::Host));
    let fields =
        Parser::default().fields(Evidence { reading: &chosen, codes: &[] }, Conventions::default());
    assert_eq!(fields.get(Term::AssociatedTaxa), Some("Zabriskella obscura"));
}

#[test]
fn every_determination_is_kept_and_the_latest_counts() {
    let two = "Bombus lucorum (L.)\ndet. A. Ott 1950¦Bombus magnus Vogt ♀\ndet. B. Ruf 1988";
    check(&[
        (
            two,
            "scientificName=Bombus magnus; identifiedBy=B. Ruf; dateIdentified=1988; sex=female; previousIdentifications=Bombus lucorum (L.) det. A. Ott 1950",
        ),
        ("Bombus lucorum L.¦Bombus magnus Vogt", "scientificName=; !Contradiction"),
        (
            "PARATYPE\nApis tuta Ott¦Bombus tutus (Ott)\ndet. B. Ruf",
            "scientificName=Bombus tutus; typeStatus=paratype",
        ),
        ("Syntype¦LECTO-\nTYPE¦Type", "typeStatus=lectotype"),
        ("Holotype¦Paratype", "typeStatus=; !Contradiction"),
        (
            "Carabus cf. auratus¦det. B. Ruf",
            "scientificName=Carabus auratus; identificationQualifier=cf. auratus; identifiedBy=B. Ruf",
        ),
        ("Apion sp. ♂\ndet. Ott", "scientificName=Apion; genus=Apion; specificEpithet=; sex=male"),
        ("♂¦♀", "sex=; !Contradiction"),
        ("2 workers, 1 queen", "caste=worker | queen; individualCount=3"),
    ]);
    assert_eq!(record(&Parser::default(), two, &[], &Given::default()).identifications.len(), 2);
}

#[test]
fn places_by_abbreviations_and_old_and_foreign_names() {
    check(&[
        (
            "Davis, Yolo Co.\nCalif.",
            "country=United States; countryCode=US; stateProvince=California; county=Yolo; locality=Davis",
        ),
        ("Philippinen, Luzon\nLos Baños", "country=Philippines; island=Luzon; locality=Los Baños"),
        ("Ceylon, Kandy", "country=Sri Lanka"),
        ("Uruapan, Mich., Mex.", "country=Mexico; stateProvince=Michoacán"),
        ("Ann Arbor, Mich.", "stateProvince=Michigan"),
        ("Peru, Ind.\nMiami Co.", "country=United States; county=Miami"),
        ("Panama City, Fla.", "country=United States; locality=Panama City"),
        ("China Lake 3.V.1912", "country="),
        ("Georgia", "country=; country?Georgia United States"),
        ("Dutch New Guinea", "country=Indonesia"),
        ("New Guinea", "country=; island=New Guinea"),
        ("Amazonas 3.V.1912", "country=; locality=Amazonas"),
        ("PERU: Amazonas, Bagua", "country=Peru; stateProvince=Amazonas; locality=Bagua"),
        ("USA: AZ: Pima Co.\nTucson", "stateProvince=Arizona; county=Pima; locality=Tucson"),
        (
            "New Forest, Hants.",
            "country=United Kingdom; stateProvince=England; county=Hampshire; locality=New Forest",
        ),
        ("Calif., Cochise Co.", "county=; !UnknownCounty"),
        ("Kenya¦Uganda", "country=; countryCode=; !Contradiction"),
        (
            "KENYA, Kakamega Forest\nrotten log, pitfall trap",
            "habitat=rotten log; samplingProtocol=pitfall trap; locality=Kakamega Forest",
        ),
    ]);
}

#[test]
fn coordinates_and_elevations() {
    check(&[
        ("N 47°12.5' E 8°33'", "decimalLatitude=47.208333; decimalLongitude=8.55"),
        (
            "-14.44918, 49.73243 ±75m WGS84, 2100m",
            "decimalLatitude=-14.44918; coordinateUncertaintyInMeters=75; geodeticDatum=WGS84; minimumElevationInMeters=2100",
        ),
        ("12 30 15 S 130 45 00 E", "decimalLatitude=-12.504167; decimalLongitude=130.75"),
        ("47,5° N 8,25° E", "decimalLatitude=47.5; decimalLongitude=8.25"),
        (
            "24.10 S, 15.58 E",
            "decimalLatitude=; decimalLatitude?-24.1 -24.166667; !UnclearCoordinates",
        ),
        ("27°19' N, 105°61' E", "decimalLongitude=; !UnclearCoordinates"),
        ("10°05'N 84°10'O", "decimalLongitude=; !UnclearCoordinates"),
        ("USA 37.8716, 122.2727", "decimalLongitude=; !OutsideCountry"),
        ("Ulm 1.200-1.450 m", "minimumElevationInMeters=1200; maximumElevationInMeters=1450"),
        ("Ulm, elev. 8,000 ft.", "minimumElevationInMeters=2438; verbatimElevation=elev. 8,000 ft"),
        ("Ulm 1912 m", "minimumElevationInMeters=1912; eventDate="),
        ("Jericho -250 m", "minimumElevationInMeters=-250"),
        ("500 m N of Ulm", "minimumElevationInMeters=; locality=500 m N of Ulm"),
        ("Ulm 5-6000 ft", "minimumElevationInMeters=; verbatimElevation=5-6000 ft"),
        ("Ulm alt. 840", "minimumElevationInMeters=; verbatimElevation=alt. 840"),
    ]);
}

#[test]
fn collectors() {
    check(&[
        ("Ulm, leg. Ott & Ruf", "recordedBy=Ott | Ruf; locality=Ulm"),
        ("Ulm, Ott leg.", "recordedBy=Ott; locality=Ulm"),
        ("Ulm\nA. van der Ott leg.\nB. Ruf det.", "recordedBy=A. van der Ott; identifiedBy=B. Ruf"),
        ("Ulm\nleg. A. Ott det. B. Ruf", "recordedBy=A. Ott; identifiedBy=B. Ruf"),
        ("A. Ott\nB. Ruf\nCollectors", "recordedBy=A. Ott | B. Ruf"),
        ("Ulm 3.V.1912\nA. Ott et al. #1648", "recordedBy=A. Ott | et al.; recordNumber=1648"),
        ("Ulm 3.V.1912\nleg. J. & M. Ott", "recordedBy=J. & M. Ott"),
        ("3 mi. S. Livermore\n3.V.1912", "recordedBy="),
        ("R. Negro 3.V.1912", "recordedBy=; locality=R. Negro"),
        ("leg. A. Ott¦leg. B. Ruf", "recordedBy=; !Contradiction"),
    ]);
}

#[test]
fn the_museums_lists_settle_names_or_send_them_to_review() {
    let parser = Parser {
        people: PeopleList::parse(b"Ott, Anna\nRuf, Bert\nRuf, Carl\n").ok(),
        checklist: Checklist::parse(
            b"Scientific name;Family\nZabriskella obscura (Ott, 1900);Apidae\n",
        )
        .ok(),
        ..Parser::default()
    };
    check_with(
        &parser,
        &Given::default(),
        &[
            ("leg. A. Ott", "recordedBy=Ott, Anna"),
            ("Ulm 3.V.1912 Ott", "recordedBy=Ott, Anna"),
            ("leg. Ruf", "recordedBy?Ruf, Bert Ruf, Carl Ruf; !UnlistedPerson"),
            ("Zabriskella obscura", "scientificNameAuthorship=(Ott, 1900); family=Apidae"),
            ("Z. obscura\ndet. B. Ruf", "scientificName=Zabriskella obscura"),
            (
                "Zabriskella obscuva Ott",
                "scientificName?Zabriskella obscura Zabriskella obscuva; !UnlistedName",
            ),
        ],
    );
}

#[test]
fn catalogue_numbers() {
    check(&[
        ("ZMXUK010515412§010515412", "catalogNumber=ZMXUK010515412; otherCatalogNumbers="),
        ("ZMX 123456§ZMX123457", "catalogNumber=; !NumbersDiffer"),
        (
            "ZMX 123456¦DNA voucher\nABC 99887¦31220",
            "catalogNumber=ZMX 123456; otherCatalogNumbers=ABC 99887 | 31220",
        ),
    ]);
    let pattern = CatalogPattern::new(r"ZMX ?(?<n>\d[\d,]{2,6})", "ZMX-{n:7}").ok();
    let parser = Parser { catalog_pattern: pattern, ..Parser::default() };
    check_with(
        &parser,
        &Given::default(),
        &[
            (
                "ZMX\n12,345¦§DRAWER 7¦ABC 99887",
                "catalogNumber=ZMX-0012345; otherCatalogNumbers=DRAWER 7 | ABC 99887",
            ),
            ("ZMX 12345§12345", "catalogNumber=ZMX-0012345"),
            ("ZMX 12345§12346", "!NumbersDiffer"),
        ],
    );
    let cause = |parser, label, file| {
        record(parser, label, &[file], &Given::default())
            .problems
            .first()
            .map(|problem| problem.cause)
    };
    assert_eq!(cause(&parser, "ZMX 12345", "ZMX12345_dorsal"), None);
    assert_eq!(cause(&parser, "ZMX 12345", "ZMX12346_dorsal"), Some(Cause::NumbersDiffer));
    assert_eq!(cause(&parser, "ABC 12345", "IMG_1"), Some(Cause::NoNumber));
    assert_eq!(cause(&Parser::default(), "ZMX 12345", "ZMX_12346"), Some(Cause::NumbersDiffer));
}
